package reload

import (
	"errors"
	"fmt"

	"remit/gateway/policy/source"
	"remit/gateway/store"
)

// checkSerial stops whoever controls the source from bringing back an old
// bundle, whose signature is as good as ever.
func checkSerial(history []store.Revision, content source.Content, revision string) error {
	switch newest := highest(history); {
	case !content.Signed:
		return nil
	case content.Serial == 0:
		return errors.New("the bundle is signed without a serial, so an older one could not be told from it; build it with remit policy build --key")
	case content.Serial < newest.Serial, content.Serial == newest.Serial && revision != newest.Bundle:
		return fmt.Errorf("the bundle has serial %d, and serial %d has been in force; to go back, use remit policy rollback", content.Serial, newest.Serial)
	default:
		return nil
	}
}

// highest returns the activation with the highest serial.
func highest(history []store.Revision) (newest store.Revision) {
	for _, a := range history {
		if a.Serial > newest.Serial {
			newest = a
		}
	}
	return newest
}
