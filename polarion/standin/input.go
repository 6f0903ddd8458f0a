package standin

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An input is a resource in a request, with attributes of type A.
type input[A any] struct {
	envelope
	Attributes *A `json:"attributes"` // nil if absent, but only in a PATCH
}

type envelope struct {
	Type          string             `json:"type"`
	ID            string             `json:"id"`
	LocalID       string             `json:"lid"`
	Relationships map[string]linkage `json:"relationships"`

	at string // where it is in the body, for errors
}

func (e envelope) attribute(name string) string    { return e.at + ".attributes." + name }
func (e envelope) relationship(name string) string { return e.at + ".relationships." + name + ".data" }

// A linkage is the data of a relationship: null, one reference or a list.
type linkage struct {
	refs []ref
	list bool
}

func (l *linkage) UnmarshalJSON(data []byte) error {
	var member struct {
		Data jsontext.Value `json:"data"`
	}
	if err := json.Unmarshal(data, &member); err != nil {
		return err
	}
	if member.Data.Kind() == '{' {
		l.refs = make([]ref, 1)
		return json.Unmarshal(member.Data, &l.refs[0])
	}
	l.list = member.Data.Kind() == '['
	return json.Unmarshal(member.Data, &l.refs)
}

// related returns the id in a to-one relationship, or "" if there is none.
func (e envelope) related(name, kind string) (string, error) {
	if e.Relationships[name].list {
		return "", badBody(e.relationship(name), "Unexpected token, BEGIN_OBJECT expected, but was : BEGIN_ARRAY")
	}
	ids, err := e.relatedAll(name, kind)
	if len(ids) == 0 {
		return "", err
	}
	return ids[0], nil
}

// required is related for a relationship that must be there.
func (e envelope) required(name, kind string) (string, error) {
	id, err := e.related(name, kind)
	if err == nil && id == "" {
		err = badBody(e.relationship(name), "The relationship '%s' is required.", name)
	}
	return id, err
}

// relatedAll returns the ids in a relationship. Whether they exist is not checked.
func (e envelope) relatedAll(name, kind string) ([]string, error) {
	var ids []string
	for _, r := range e.Relationships[name].refs {
		if r.Type != kind || !r.wellFormed() {
			return nil, badReference(e.relationship(name), kind, r.ID)
		}
		ids = append(ids, r.ID)
	}
	return ids, nil
}

func badReference(pointer, kind, id string) error {
	return badBody(pointer, "Invalid %s reference: '%s'.", kind, id)
}

func (e envelope) missing(attribute string) error {
	return badBody(e.attribute(attribute), "The attribute '%s' is required.", attribute)
}

func (e envelope) readOnly(name string) error {
	return badBody(e.attribute(name), "Cannot modify the read-only field '%s'.", name)
}

func decode(body []byte, into any) error {
	err := json.Unmarshal(body, into, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return failure(http.StatusBadRequest, "The request body is not valid JSON.")
	}
	steps := []string{"$"}
	for token := range mismatch.JSONPointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			steps = append(steps, "["+token+"]")
		} else {
			steps = append(steps, "."+token)
		}
	}
	path := strings.Join(steps, "")
	return badBody(path, "Unexpected member or token (at %s)", path)
}

// decodeList reads {"data":[…]}, which even a single new resource comes in.
func decodeList[A any](body []byte, kind string) ([]input[A], error) {
	var doc struct {
		Data []input[A] `json:"data"`
	}
	if err := decode(body, &doc); err != nil {
		return nil, err
	}
	if len(doc.Data) == 0 {
		return nil, badBody("$.data", "At least one resource is required.")
	}
	for i := range doc.Data {
		in := &doc.Data[i]
		if in.at = fmt.Sprintf("$.data[%d]", i); in.Type != kind {
			return nil, badBody(in.at+".type", "Resource type '%s' expected, but was '%s'.", kind, in.Type)
		}
	}
	return doc.Data, nil
}

// createEach serves a POST, by calling create for each resource in the body.
func createEach[A any, E entity](c *call, kind string, create func(envelope, A) (E, error)) (response, error) {
	inputs, err := decodeList[A](c.body, kind)
	if err != nil {
		return response{}, err
	}
	made := make([]resource, len(inputs))
	for i, in := range inputs {
		if in.Attributes == nil {
			in.Attributes = new(A)
		}
		e, err := create(in.envelope, *in.Attributes)
		if err != nil {
			return response{}, err
		}
		made[i] = resource{ref: e.identity(), Links: e.view(c).links}
	}
	return jsonResponse(http.StatusCreated, payload[[]resource]{Data: made}), nil
}

// changeEach serves a bulk PATCH or DELETE.
func changeEach[A any](c *call, kind string, change func(input[A]) error) (response, error) {
	inputs, err := decodeList[A](c.body, kind)
	for i := 0; err == nil && i < len(inputs); i++ {
		err = change(inputs[i])
	}
	return noContent, err
}

// patchOne serves a PATCH of target, which the body must name again.
func patchOne[A any](c *call, target entity, change func(envelope, A) error) (response, error) {
	var doc struct {
		Data input[A] `json:"data"`
	}
	if err := decode(c.body, &doc); err != nil {
		return response{}, err
	}
	in, want := doc.Data, target.identity()
	if in.at = "$.data"; in.Type != want.Type || in.ID != want.ID {
		return response{}, badBody(in.at, "The type and id must be those of the URL: '%s', '%s'.", want.Type, want.ID)
	}
	return noContent, in.apply(change)
}

// apply passes a PATCH's resource to change, unless it has nothing to change.
func (in input[A]) apply(change func(envelope, A) error) error {
	if in.Attributes != nil {
		return change(in.envelope, *in.Attributes)
	}
	if in.Relationships == nil {
		return in.empty()
	}
	var none A
	return change(in.envelope, none)
}

func (e envelope) empty() error {
	return badBody(e.at, "At least one of the members is required: 'attributes, relationships'.")
}

// doomed returns the ids that a bulk DELETE names.
func (c *call) doomed(kind string) (map[string]bool, error) {
	inputs, err := decodeList[struct{}](c.body, kind)
	ids := map[string]bool{}
	for _, in := range inputs {
		ids[in.ID] = true
	}
	return ids, err
}
