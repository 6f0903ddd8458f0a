package polarion

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A resource is JSON:API's envelope around attributes of type A.
type resource[A any] struct {
	Type          string                  `json:"type"`
	ID            string                  `json:"id,omitzero"`
	Attributes    A                       `json:"attributes,omitzero"`
	Relationships map[string]relationship `json:"relationships,omitempty"`
	Meta          struct {
		Errors []complaint `json:"errors"` // a 200 can carry these, in place of some of its fields
	} `json:"meta,omitzero"`
}

// An identifier names a resource.
type identifier struct {
	Type string `json:"type"`
	ID   string `json:"id"`
}

// A relationship names one resource or several.
type relationship struct {
	Data jsontext.Value `json:"data"`
	Meta struct {
		Total int `json:"totalCount"`
	} `json:"meta,omitzero"`
}

func to(resourceType, id string) relationship {
	data, _ := json.Marshal(identifier{resourceType, id}, jsontext.AllowInvalidUTF8(true)) // two strings always encode
	return relationship{Data: data}
}

func toMany(named []identifier) relationship {
	data, _ := json.Marshal(named, jsontext.AllowInvalidUTF8(true)) // strings always encode
	return relationship{Data: data}
}

func identifiers(resourceType string, ids []string) []identifier {
	return each(ids, func(id string) identifier { return identifier{resourceType, id} })
}

// ids returns what the relationship names. Data of another shape names nothing.
func (r relationship) ids() (ids []string) {
	named := make([]identifier, 1)
	if r.Data.Kind() == '{' {
		_ = json.Unmarshal(r.Data, &named[0])
	} else if json.Unmarshal(r.Data, &named) != nil {
		return nil
	}
	for _, one := range named {
		ids = append(ids, one.ID)
	}
	return ids
}

func (r relationship) id() string {
	if ids := r.ids(); len(ids) > 0 {
		return ids[0]
	}
	return ""
}

// An untyped resource is one of those that an answer includes, which are of many types.
type untyped = resource[jsontext.Value]

type single[A any] struct {
	Data     resource[A] `json:"data"`
	Included []untyped   `json:"included,omitempty"`
}

// A page is part of a list, of resources or of plain objects.
type page[T any] struct {
	Data     []T       `json:"data"`
	Included []untyped `json:"included,omitempty"`
	Meta     struct {
		Total int `json:"totalCount"` // often missing
	} `json:"meta,omitzero"`
	Links struct {
		Next string `json:"next"` // never followed: it may name another host
	} `json:"links,omitzero"`
}

// whole fails for a resource of which Polarion could not give everything.
func (r resource[A]) whole() error {
	if len(r.Meta.Errors) > 0 {
		return fmt.Errorf("%w: it could not read all of %s: %s", ErrDown, r.ID, detailOf(r.Meta.Errors))
	}
	return nil
}

// whole fails for a page that holds such a resource.
func (p page[T]) whole() error {
	for _, one := range p.Data {
		if r, ok := any(one).(interface{ whole() error }); ok && r.whole() != nil {
			return r.whole()
		}
	}
	return nil
}

func getOne[A any](ctx context.Context, c *Client, r request) (resource[A], error) {
	var answer single[A]
	if err := c.do(ctx, r, &answer); err != nil {
		return answer.Data, err
	}
	return answer.Data, answer.Data.whole()
}

func getPage[T any](ctx context.Context, c *Client, r request, number, size int) (p page[T], err error) {
	err = c.do(ctx, r.with("page[size]", strconv.Itoa(size)).with("page[number]", strconv.Itoa(number)), &p)
	return p, err
}

// getAll reads every page of a list.
func getAll[T any](ctx context.Context, c *Client, r request) (list []T, _ error) {
	m, err := c.Metadata(ctx)
	if err != nil {
		return nil, err
	}
	for number := 1; ; number++ {
		p, err := getPage[T](ctx, c, r, number, m.Limits.PageSize)
		if err := cmp.Or(err, p.whole()); err != nil {
			return nil, err
		}
		// Permissions can empty a page. Without a count to go by, that ends the list, so that it does end.
		if list = append(list, p.Data...); p.Links.Next == "" || len(p.Data) == 0 && p.Meta.Total <= number*m.Limits.PageSize {
			return list, nil
		}
	}
}

// create posts resources, all or none, and returns their full ids in the same order.
func create[A any](ctx context.Context, c *Client, r request, resources ...resource[A]) ([]string, error) {
	return created(ctx, c, sending(http.MethodPost, r, page[resource[A]]{Data: resources}), len(resources))
}

func created(ctx context.Context, c *Client, r request, count int) (ids []string, _ error) {
	var answer page[identifier]
	if err := c.do(ctx, r, &answer); err != nil {
		return nil, err
	}
	if len(answer.Data) != count {
		detail := fmt.Sprintf("it names %d new resources for the %d that were sent", len(answer.Data), count)
		return nil, &Error{Cause: ErrDown, Request: r.String(), Detail: detail, Uncertain: true}
	}
	for _, one := range answer.Data {
		ids = append(ids, one.ID)
	}
	return ids, nil
}

// lastOf returns the last segment of the only id.
func lastOf(ids []string, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return path.Base(ids[0]), nil
}

func patch[A any](ctx context.Context, c *Client, r request, changed resource[A]) error {
	return c.do(ctx, sending(http.MethodPatch, r, single[A]{Data: changed}), nil)
}

func remove(ctx context.Context, c *Client, r request, resources []identifier) error {
	return c.do(ctx, sending(http.MethodDelete, r, page[identifier]{Data: resources}), nil)
}
