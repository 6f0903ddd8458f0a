package polarion_test

import (
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/polarion"
	"remit/polarion/standin/openapitest"
)

// sample returns what a real server once answered. The recordings are not ours to publish.
func sample(t *testing.T, name string) []byte {
	data, err := openapitest.Shared("samples/" + name)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there is no recording: %v", err)
	}
	return must(data, err)(t)
}

func TestARecordedListOfItemsIsRead(t *testing.T) {
	recorded := sample(t, "workitems-list-all-fields.json")
	project := cannedClient(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/workitems") {
			verbatim(200, string(recorded))(w, r)
			return
		}
		answer(403, "{'errors':[]}")(w, r) // for the documents, which were not recorded
	}).Project("Python")
	hits := must(project.Search(t.Context(), polarion.Search{}))(t)
	if len(hits.Items) != 8 || !hits.More || hits.Total <= len(hits.Items) {
		t.Fatalf("the hits are %+v", hits)
	}
	backlinks := 0
	for id, item := range must(project.Items(t.Context(), each(hits.Items, itemID), polarion.Everything))(t) {
		if item.Values["id"].String() != id || slices.Contains([]string{item.Type, item.Title, item.Status, item.Document.Name}, "") ||
			!strings.Contains(item.Document.Space, " ") || len(item.Values["author"].IDs()) != 1 || len(item.Links)+len(item.Backlinks) == 0 {
			t.Errorf("%s is %+v", id, item)
		}
		for _, l := range item.Backlinks {
			same(t, "the end of a backlink", l.To, polarion.ItemRef{Project: "Python", ID: id})
			backlinks++
		}
	}
	if backlinks == 0 {
		t.Error("no backlink was read")
	}
}

func TestRecordedAnswersAreUnderstood(t *testing.T) {
	type exchange struct {
		Status   int            `json:"status"`
		Response jsontext.Value `json:"response"`
	}
	var exchanges []exchange
	check(t, json.Unmarshal(sample(t, "exchanges.json"), &exchanges))
	causes := map[int]error{400: polarion.ErrRejected, 403: polarion.ErrForbidden, 404: polarion.ErrNotFound, 409: polarion.ErrConflict}
	for _, e := range append(exchanges, exchange{403, sample(t, "error-403.json")}) {
		ids, err := cannedClient(t, verbatim(e.Status, string(e.Response))).Project("Python").CreateItems(t.Context(), titled("task", "x"))
		fails(t, err, causes[e.Status])
		want := `"Python/` + strings.Join(ids, "") + `"`
		if failure, ok := errors.AsType[*polarion.Error](err); ok {
			want = `"` + failure.Detail + `"`
		}
		if !strings.Contains(string(e.Response), want) {
			t.Errorf("%s is not in %s", want, e.Response)
		}
	}
}
