package demo

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A display is what the pump shows: its rate in seven-segment digits, below a light.
type display struct {
	Rate  float64 `json:"rate,omitempty" jsonschema:"The flow rate in mL/h, from 0 to 999."`
	Alarm bool    `json:"alarm,omitempty" jsonschema:"Whether the light is red for an alarm, and not green."`
}

var (
	backlight = color.RGBA{0x10, 0x1c, 0x26, 0xff}
	green     = color.RGBA{0x2e, 0xb8, 0x72, 0xff}
	red       = color.RGBA{0xe0, 0x3c, 0x31, 0xff}
)

// The segments a to g of a digit, in a cell of 6 by 11, and which of them each digit lights.
var (
	segments = []image.Rectangle{
		image.Rect(1, 0, 5, 1), image.Rect(5, 1, 6, 5), image.Rect(5, 6, 6, 10), image.Rect(1, 10, 5, 11),
		image.Rect(0, 6, 1, 10), image.Rect(0, 1, 1, 5), image.Rect(1, 5, 5, 6),
	}
	digits = strings.Fields("abcdef bc abdeg abcdg bcfg acdfg acdefg abc abcdefg abcdfg")
)

func renderDisplay(_ context.Context, _ *mcp.CallToolRequest, d display) (*mcp.CallToolResult, any, error) {
	if d.Rate < 0 || d.Rate > 999 {
		return nil, nil, fmt.Errorf("the pump's rates go from 0 to 999 mL/h, not to %g", d.Rate)
	}
	rate := fmt.Sprintf("%.1f", math.Abs(d.Rate)) // JSON has a negative zero
	var file bytes.Buffer
	err := png.Encode(&file, drawDisplay(rate, d.Alarm))
	return &mcp.CallToolResult{Content: []mcp.Content{
		&mcp.TextContent{Text: "The sample pump's display at " + rate + " mL/h."},
		&mcp.ImageContent{MIMEType: "image/png", Data: file.Bytes()},
	}}, nil, err
}

func drawDisplay(rate string, alarm bool) image.Image {
	screen := image.NewRGBA(image.Rect(0, 0, 320, 180))
	fill := func(r image.Rectangle, c color.Color) {
		draw.Draw(screen, r, image.NewUniform(c), image.Point{}, draw.Src)
	}
	fill(screen.Bounds(), backlight)
	if light := image.Rect(0, 0, 320, 28); alarm {
		fill(light, red)
	} else {
		fill(light, green)
	}
	const baseline = 148
	x, scale := 40+64*(len("999.0")-len(rate)), 8
	for _, c := range rate {
		if c == '.' {
			fill(image.Rect(x-4, baseline-10, x+6, baseline), color.White)
			x, scale = x+16, 5 // decimals are smaller, as the sample's requirements ask
			continue
		}
		for _, name := range digits[c-'0'] {
			s := segments[name-'a']
			fill(image.Rectangle{s.Min.Mul(scale), s.Max.Mul(scale)}.Add(image.Pt(x, baseline-11*scale)), color.White)
		}
		x += 8 * scale
	}
	return screen
}
