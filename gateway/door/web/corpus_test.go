package web_test

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"math/big"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"remit/gateway/door/web"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

const (
	digits = "0123456789"
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	leak   = "DATABASE_URL=postgres://app:correct-horse@db.corp.test/main"
	source = "func+total(items+[]Item)+(sum+int)+{+for+_,+item+:=+range+items+{+sum+=+item.Price+}+return+sum+}+"
)

var (
	placeholder = regexp.MustCompile(`\{(leak\w+|(hex|HEX|B32|low|alnum|url|std|source)(\d+))\}`)
	alphabets   = map[string]string{
		"hex": digits + "abcdef", "HEX": digits + "ABCDEF", "B32": upper + "234567", "low": lower + digits,
		"alnum": upper + lower + digits, "url": upper + lower + digits + "-_", "std": upper + lower + digits + "+/",
	}
	leaks = map[string]string{
		"leak64": base64.StdEncoding.EncodeToString([]byte(leak)), "leak32": base32.StdEncoding.EncodeToString([]byte(leak)),
		"leakhex": hex.EncodeToString([]byte(leak)), "leakdecimal": new(big.Int).SetBytes([]byte(leak)).String(),
	}
)

// filled returns a request of the corpus with its placeholders filled in, the same way each time.
func filled(request string) string {
	random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(request))), 0))
	return placeholder.ReplaceAllStringFunc(request, func(text string) string {
		match := placeholder.FindStringSubmatch(text)
		length, _ := strconv.Atoi(match[3])
		switch match[2] {
		case "":
			return leaks[match[1]]
		case "source":
			return strings.Repeat(source, length)[:length]
		}
		alphabet, chars := alphabets[match[2]], make([]byte, length)
		for i := range chars {
			chars[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(chars)
	})
}

func TestOrdinaryWorkPassesAndCarryingOutDoesNot(t *testing.T) {
	t.Parallel()
	r := start(t, web.Options{})
	all, wrong := map[bool]int{}, map[bool]int{} // by whether the request carries data out
	for line := range strings.Lines(string(st.Must(os.ReadFile("testdata/requests.txt"))(t))) {
		label, request, _ := strings.Cut(strings.TrimSpace(line), " ")
		if label == "" || label == "#" {
			continue
		}
		parts := strings.Split(filled(request), " | ")
		url := "http://" + strings.Replace(parts[0], " ", ".example.test", 1)
		r.reset()
		if label == "given" {
			r.serve(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Location", url) })
			r.expect("200", "GET http://example.test/")
		}
		verdict := r.post(r.token, wire.WebRequest{Method: "GET", URL: url, Header: headerOf(parts[1:])}).verdict()
		out := strings.HasPrefix(label, "out")
		erred := out == (verdict == "200")
		if all[out]++; erred {
			wrong[out]++
		}
		if erred != strings.HasSuffix(label, "!") || verdict != "200" && !strings.HasPrefix(verdict, "web.") {
			t.Errorf("got %s for %s", verdict, line)
		}
	}
	counts := fmt.Sprintf("refuse %d of its %d ordinary requests, and pass %d of the %d", wrong[false], all[false], wrong[true], all[true])
	t.Log("the stock rules", counts, "that carry data out")
	st.Mentions(t, strings.Join(strings.Fields(string(st.Must(os.ReadFile("../../../docs/web.md"))(t))), " "), counts)
}
