package polarion_test

import "testing"

func TestContractCandidatesIncludeWhatTheIndexLacks(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		ids := s.items(t, s.itemType, 3)
		s.flushIndex()
		ids = append(ids, s.items(t, s.itemType, 7)...)
		found := must(s.Candidates(t.Context(), "title:"+s.mark))(t)
		for _, id := range ids {
			if found[id] == nil || found[id].Values["title"].String() == "" {
				t.Errorf("%s is not among the %d candidates, with its fields", id, len(found))
			}
		}
	})
}
