package store

// Space returns the bytes that are free on the data folder's disk, and the floor of [Store.Room].
func (s *Store) Space() (free, floor uint64, _ error) { return s.freeSpace() }
