package audit

import (
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/note"
)

func FuzzAnEditedReportDoesNotVerify(f *testing.F) {
	private, public, err := note.GenerateKey(strings.NewReader(strings.Repeat("seed", 8)), "remit-ledger")
	if err != nil {
		f.Fatal(err)
	}
	signer, _ := note.NewSigner(private) // Verify shows below that both worked
	report, _ := note.Sign(&note.Note{Text: title + "\n\nNothing was refused.\n"}, signer)
	if err := Verify(report, public); err != nil {
		f.Fatal(err)
	}
	signed := string(report)
	seal := signed[strings.LastIndex(signed, "— "):]
	f.Add(strings.Replace(signed, "Nothing", "Much", 1))
	f.Add(signed + seal)
	f.Add(signed + seal[:len("— remit-ledger 12345678")] + "ThisReportIsVoid\n")
	f.Add(signed[:len(signed)-3] + string(signed[len(signed)-3]+1) + "=\n") // in bits that base64 leaves over
	f.Fuzz(func(t *testing.T, edited string) {
		if edited != signed && Verify([]byte(edited), public) == nil {
			t.Fatalf("%q verifies", edited)
		}
	})
}
