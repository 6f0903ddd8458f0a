package items

import (
	"context"
	"slices"
	"sync"

	"remit/gateway/input"
	"remit/polarion"
)

// A future waits for a read that is under way. Round trips are what a call
// costs, so a plan starts all the reads that it can before it waits for any.
type future[T any] func() (T, error)

func start[T any](read func() (T, error)) future[T] {
	wait := sync.OnceValues(read)
	go wait() //nolint:errcheck // whoever waits gets the error
	return wait
}

// A memo starts each read once.
type memo[K comparable, V any] map[K]future[V]

func (m *memo[K, V]) start(key K, read func() (V, error)) future[V] {
	if *m == nil {
		*m = memo[K, V]{}
	}
	if (*m)[key] == nil {
		(*m)[key] = start(read)
	}
	return (*m)[key]
}

// config is what a call has read of the project's configuration. None of it
// outlives the call, so a change in Polarion counts at once.
type config struct {
	enumerations memo[polarion.Enumeration, []polarion.Option]
	fields       memo[string, []polarion.Field]
	options      memo[[2]string, []polarion.Option]
	stepColumns  memo[string, []string]
}

func (c *call) enumeration(ctx context.Context, e polarion.Enumeration) future[[]polarion.Option] {
	return c.config.enumerations.start(e, func() ([]polarion.Option, error) { return c.project.Enumeration(ctx, e) })
}

func (c *call) fieldsOf(ctx context.Context, itemType string) future[[]polarion.Field] {
	return c.config.fields.start(itemType, func() ([]polarion.Field, error) { return c.project.FieldsOfType(ctx, itemType) })
}

func (c *call) optionsOf(ctx context.Context, itemType, field string) future[[]polarion.Option] {
	return c.config.options.start([2]string{itemType, field}, func() ([]polarion.Option, error) {
		return c.project.OptionsOfType(ctx, itemType, field)
	})
}

// checkOption fails unless one of the project's enumerations has that id.
func (c *call) checkOption(ctx context.Context, what, id string, e polarion.Enumeration) error {
	options, err := c.enumeration(ctx, e)()
	if err == nil {
		_, err = choose(what, id, options)
	}
	return err
}

// headingType is the type of the items that Polarion makes of a document's headings.
const headingType = "heading"

// itemTypes returns the types of item that the agent could create.
func (c *call) itemTypes(ctx context.Context) ([]string, error) {
	options, err := c.enumeration(ctx, polarion.ItemTypes)()
	return slices.DeleteFunc(idsOf(options), func(itemType string) bool {
		return itemType == headingType || c.refusal(ctx, c.about(input.Create, &polarion.Item{Type: itemType})) != ""
	}), err
}

func (c *call) checkType(ctx context.Context, itemType string) error {
	options, err := c.enumeration(ctx, polarion.ItemTypes)()
	if err != nil || itemType != headingType && slices.Contains(idsOf(options), itemType) {
		return err
	}
	allowed, _ := c.itemTypes(ctx) // it reads nothing more
	return notOneOf("a type of work item in "+c.project.ID, itemType, allowed)
}

func hasField(fields []polarion.Field, id string) bool {
	return slices.ContainsFunc(fields, func(f polarion.Field) bool { return f.ID == id })
}
