package standin

import (
	linked "container/list"
	"strings"
)

// An anchor says where a new part goes, by the full id of a neighbour. The zero
// anchor is the end.
type anchor struct {
	Previous string `json:"previousPart"`
	Next     string `json:"nextPart"`
}

// A draft is a body that parts are being inserted into.
type draft struct {
	prefix string // of the full ids of its parts
	nodes  linked.List
	byID   map[string]*linked.Element
}

func newDraft(d *document) *draft {
	dr := &draft{prefix: d.fullID() + "/", byID: map[string]*linked.Element{}}
	for _, n := range d.Body {
		dr.byID[n.ID] = dr.nodes.PushBack(n)
	}
	delete(dr.byID, "")
	return dr
}

// insert adds n. An error points at the anchor, by way of pointer.
func (dr *draft) insert(n node, at anchor, pointer func(name string) string) error {
	name, id, insert := "previousPart", at.Previous, dr.nodes.InsertAfter
	switch {
	case at == anchor{}:
		dr.byID[n.ID] = dr.nodes.PushBack(n)
		return nil
	case at.Previous == "":
		name, id, insert = "nextPart", at.Next, dr.nodes.InsertBefore
	case at.Next != "":
		return badBody(pointer("nextPart"), "Only one of previousPart and nextPart can be given.")
	}
	local, ok := strings.CutPrefix(id, dr.prefix)
	if !ok || dr.byID[local] == nil {
		return badReference(pointer(name), "document_parts", id)
	}
	dr.byID[n.ID] = insert(n, dr.byID[local])
	return nil
}

func (dr *draft) body() body {
	b := make(body, 0, dr.nodes.Len())
	for e := dr.nodes.Front(); e != nil; e = e.Next() {
		n, _ := e.Value.(node)
		b = append(b, n)
	}
	return b
}
