package frame

import (
	"fmt"
	"html/template"
)

// icons are strokes on a grid of 24.
var icons = map[string]string{
	"agent":    "M7 8h10a3 3 0 0 1 3 3v6a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3v-6a3 3 0 0 1 3-3zM12 8V4M9 13v2M15 13v2",
	"alert":    "M12 4 2.5 20h19zM12 10v4M12 17v.1",
	"board":    "M4 4h4v16H4zM10 4h4v10h-4zM16 4h4v13h-4z",
	"book":     "M5 19V6a2 2 0 0 1 2-2h12v13H7a2 2 0 0 0 0 4h12M9 8h6",
	"box":      "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
	"chart":    "M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6",
	"chat":     "M4 5h16v11H10l-4 4v-4H4z",
	"check":    "M5 12.5l4.5 4.5L19 7",
	"chevron":  "M7 10l5 5 5-5",
	"chip":     "M7 7h10v10H7zM10 3v4M14 3v4M10 17v4M14 17v4M3 10h4M3 14h4M17 10h4M17 14h4",
	"clock":    "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2",
	"close":    "M6 6l12 12M18 6 6 18",
	"code":     "M8 7l-5 5 5 5M16 7l5 5-5 5",
	"copy":     "M9 9h11v11H9zM5 15H4V4h11v1",
	"diff":     "M12 4v10M7 9h10M7 19h10",
	"download": "M12 4v11M7 11l5 5 5-5M5 20h14",
	"external": "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
	"file":     "M6 3h8l5 5v13H6zM14 3v5h5M9 13h7M9 17h5",
	"inbox":    "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
	"key":      "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM11.5 12.5 20 4M16.5 7.5l3 3",
	"list":     "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
	"lock":     "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
	"menu":     "M4 7h16M4 12h16M4 17h16",
	"pause":    "M9 5v14M15 5v14",
	"people":   "M9 4a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7zM3 20a6 6 0 0 1 12 0M16 4.5a3.5 3.5 0 0 1 0 6M18 15a6 6 0 0 1 3 5",
	"play":     "M7 5l12 7-12 7z",
	"plug":     "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
	"plus":     "M12 5v14M5 12h14",
	"pulse":    "M3 12h4l3-7 4 14 3-7h4",
	"question": "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .9-1 1.7M12 17v.1",
	"search":   "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5",
	"shield":   "M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6zM9 12l2 2 4-4",
	"signout":  "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
	"spark":    "M12 3l2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2z",
	"sync":     "M4 10a8 8 0 0 1 14-3l2 2M20 4v5h-5M20 14a8 8 0 0 1-14 3l-2-2M4 20v-5h5",
}

func icon(name string) (template.HTML, error) {
	if icons[name] == "" {
		return "", fmt.Errorf("there is no icon %q", name)
	}
	return markup(`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="%s"/></svg>`, icons[name]), nil
}
