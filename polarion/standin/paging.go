package standin

import (
	"maps"
	"net/http"
	"strconv"
)

// paginate cuts the requested page out of all. Like the real server, it gives
// no total when everything fits on one page.
func paginate[T any](c *call, all []T) (payload[[]T], error) {
	size, number, err := c.page()
	if err != nil {
		return payload[[]T]{}, err
	}
	last := max(1, (len(all)+size-1)/size)
	p := payload[[]T]{Links: links{Self: c.self(), First: c.pageURL(1), Last: c.pageURL(last)}}
	if number <= last {
		p.Data = all[(number-1)*size : min(number*size, len(all))]
	}
	if last > 1 {
		p.Meta.Total = len(all)
	}
	if number > 1 {
		p.Links.Prev = c.pageURL(number - 1)
	}
	if number < last {
		p.Links.Next = c.pageURL(number + 1)
	}
	return p, nil
}

// listPlain answers with a page of plain objects, which are not resources.
func listPlain[T any](c *call, all []T) (response, error) {
	p, err := paginate(c, all)
	return jsonResponse(http.StatusOK, p), err
}

func (c *call) page() (size, number int, err error) {
	largest := c.opts.PageSize
	if size, err = c.positive("page[size]", largest); err != nil {
		return 0, 0, err
	}
	if size > largest && !c.opts.Quirks.ClampPageSize {
		return 0, 0, badParameter("page[size]", "The page size cannot be more than %d.", largest)
	}
	number, err = c.positive("page[number]", 1)
	return min(size, largest), number, err
}

func (c *call) positive(name string, fallback int) (int, error) {
	if !c.query.Has(name) {
		return fallback, nil
	}
	n, err := strconv.Atoi(c.query.Get(name))
	if err != nil || n < 1 {
		return 0, badParameter(name, "Invalid query parameter: %s.", name)
	}
	return n, nil
}

func (c *call) self() string { return c.base + c.request.URL.RequestURI() }

func (c *call) pageURL(number int) string {
	query := maps.Clone(c.query)
	query.Set("page[number]", strconv.Itoa(number))
	return c.base + c.request.URL.EscapedPath() + "?" + query.Encode()
}
