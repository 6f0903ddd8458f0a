package polarion

import (
	"context"
	"net/http"
	"path"
)

// HTTP lets a test watch or replace the transport.
func (s *Server) HTTP() *http.Client { return s.http }

// PartIDs asks the parts endpoint, which the client has no use for.
func (p Project) PartIDs(ctx context.Context, name DocumentName) ([]string, error) {
	parts, err := getAll[untyped](ctx, p.client, p.document(name, "parts").fields("document_parts", all))
	return each(parts, func(r untyped) string { return path.Base(r.ID) }), err
}

// Detach removes an attachment from an item, which Remit never does.
func (p Project) Detach(ctx context.Context, item, attachment string) error {
	r := p.item(item, "attachments", attachment)
	r.method = http.MethodDelete
	return p.client.do(ctx, r, nil)
}
