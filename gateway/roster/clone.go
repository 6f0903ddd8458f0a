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
		target := reflect.New(v.Type().Elem())
		target.Elem().Set(v.Elem())
		unshare(target.Elem())
		v.Set(target)
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	case reflect.Map:
		m := reflect.MakeMapWithSize(v.Type(), v.Len())
		key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem() // which the map copies
		for at := v.MapRange(); at.Next(); {
			key.SetIterKey(at)
			item.SetIterValue(at)
			unshare(item)
			m.SetMapIndex(key, item)
		}
		v.Set(m)
	}
}
