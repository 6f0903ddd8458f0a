package servertest

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Cost repeats a job for as long as a benchmark loops, and reports its CPU time, which
// leaves out waiting for the disk. It includes that of the client and of any server in this process.
func (g *Gateway) Cost(b *testing.B, job func()) {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		Must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))(b)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	job() // which makes the connections
	before := cpu()
	for b.ReportAllocs(); b.Loop(); {
		g.Advance(time.Second) // to stay within every rate
		job()
	}
	b.ReportMetric((cpu()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
}

// A Shape is one way in which JSON can be large.
type Shape struct {
	Name   string
	Schema string // of the value; it may refer to itself as the property "value"

	open, piece, close string // a # in a piece stands for its number
}

// Texts are the shapes that are one string.
var Texts = []Shape{
	{"plain", `{"type":"string"}`, `"`, `The pump shall stop within 50 ms of a fault. `, `"`},
	{"escapes", `{"type":"string"}`, `"`, `\tif (a[\"k\"] \u003c 1) \\\r\n\u00e9\u6e29\ud83d\ude00`, `"`},
	{"non-ASCII", `{"type":"string"}`, `"`, `Überhitzung: 温度が90°Cを超えたら停止 Насос 🛑 `, `"`},
}

// Shapes are the texts, a long list of records, an object with many keys, and a list of objects that each go 60 levels deep.
var Shapes = append([]Shape{
	{
		"records", `{"type":"array","items":{"type":"object","properties":{"id":{"type":"integer"},"title":{"type":"string"},"labels":{"type":"array","items":{"type":"string"}}}}}`,
		`[`, `{"id":1234567,"title":"The pump shall stop in time","labels":["safety","pump"]},`, `{}]`,
	},
	{
		"wide", `{"type":"object","properties":{"Title":{},"Status":{},"Owner":{},"Größe":{},"Due":{},"Labels":{}},"additionalProperties":{"type":"string"}}`,
		`{`, `"Größe-Nummer-#":"millimetres",`, `"Title":""}`,
	},
	{
		"deep", `{"type":["array","object"],"items":{"$ref":"#/properties/value"},"properties":{"children":{"$ref":"#/properties/value"}}}`,
		`[`, strings.Repeat(`{"children":`, 59) + `{}` + strings.Repeat(`}`, 59) + `,`, `{}]`,
	},
}, Texts...)

// Of returns a value of about that many bytes.
func (s Shape) Of(size int) string {
	var pieces strings.Builder
	for n := range max(1, size/len(s.piece)) {
		pieces.WriteString(strings.Replace(s.piece, "#", strconv.Itoa(n), 1))
	}
	return s.open + pieces.String() + s.close
}

// EachShape runs a benchmark on a value of each shape, at 1 KB and at 1 MB.
func EachShape(b *testing.B, shapes []Shape, run func(b *testing.B, s Shape, value string)) {
	for _, s := range shapes {
		for _, kilobytes := range []int{1, 1000} {
			b.Run(fmt.Sprintf("%s/%dKB", s.Name, kilobytes), func(b *testing.B) { run(b, s, s.Of(kilobytes*1000)) })
		}
	}
}
