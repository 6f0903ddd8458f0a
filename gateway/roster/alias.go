package roster

import "go.yaml.in/yaml/v3"

// nodeCost is what a value counts for beyond its text, so that a great many
// tiny values are as limited as a few long ones.
const nodeCost = 16

// firstExcessiveAlias returns the alias that takes the expansion of doc past
// MaxFileSize, or nil. It expands nothing, so it is quick on any document.
func firstExcessiveAlias(doc *yaml.Node) *yaml.Node {
	e := expansion{sizes: map[*yaml.Node]int{}}
	e.measure(doc)
	return e.excessive
}

type expansion struct {
	sizes     map[*yaml.Node]int // of anchored values, expanded
	added     int
	excessive *yaml.Node
}

func (e *expansion) measure(n *yaml.Node) int {
	if e.excessive != nil {
		return 0
	}
	if n.Kind == yaml.AliasNode {
		size, finished := e.sizes[n.Alias]
		e.added += size
		if !finished || e.added > MaxFileSize { // an alias inside its own anchor never ends
			e.excessive = n
		}
		return size
	}
	size := nodeCost + len(n.Value)
	for _, child := range n.Content {
		size += e.measure(child)
	}
	if n.Anchor != "" {
		e.sizes[n] = size
	}
	return size
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
