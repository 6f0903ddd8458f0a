package roster

import "reflect"

// Clone returns a copy that shares nothing with r. Its status and review maps
// are never nil, so they are ready to be written to.
func (r *Roster) Clone() *Roster {
	c := deepCopy(*r)
	for _, statuses := range []*map[string]Status{&c.Agents, &c.Engagements, &c.Connections} {
		if *statuses == nil {
			*statuses = map[string]Status{}
		}
	}
	if c.Reviews == nil {
		c.Reviews = map[string]map[string]Review{}
	}
	return &c
}

func deepCopy[T any](v T) T {
	unshare(reflect.ValueOf(&v).Elem())
	return v
}

// unshare replaces all that v refers to with copies. Nil stays nil and empty
// stays empty, since for some fields they differ in meaning.
func unshare(v reflect.Value) {
	if !v.CanSet() || v.IsZero() { // what cannot be set is the inside of a time.Time
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			unshare(v.Field(i))
		}
	case reflect.Pointer:
		v.Set(copyOf(v.Elem()).Addr())
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for _, item := range v.Seq2() {
			unshare(item)
		}
	case reflect.Map:
		m := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, item := range v.Seq2() {
			m.SetMapIndex(key, copyOf(item))
		}
		v.Set(m)
	}
}

func copyOf(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	unshare(c)
	return c
}
