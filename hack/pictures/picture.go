package main

import (
	_ "embed"
	"html/template"
	"math"
)

//go:embed picture.svg.tmpl
var svgTemplate string

var svg = template.Must(template.New("picture").Parse(svgTemplate))

// picture has charts side by side, with one vertical scale. Each chart has a baseline and a second line to compare with it.
type picture struct {
	Title  string
	Legend [2]string
	Charts []chart
}

type chart struct {
	Title, XLabel string
	XMax, XStep   float64
	Lines         [2][]point
}

type point struct{ X, Y float64 }

// panel is a chart in pixels.
type panel struct {
	chart
	Left, Width    float64
	XTicks, YTicks []mark
	Paths          [2][]mark
}

// mark is a place in a panel, and the value that it shows.
type mark struct {
	point
	Value float64
}

// Panels lays the charts out. The origin of a panel is where its axes meet.
func (p picture) Panels() (panels []panel) {
	const pictureWidth, height, margins = 760, 220, 90
	yMax, yStep := p.scale()
	share := float64(pictureWidth / len(p.Charts))
	for i, c := range p.Charts {
		laid := panel{chart: c, Left: float64(i)*share + margins/2, Width: share - margins}
		at := func(x, y, value float64) mark {
			return mark{point{math.Round(x / c.XMax * laid.Width), math.Round(-y / yMax * height)}, value}
		}
		for x := 0.0; x <= c.XMax; x += c.XStep {
			laid.XTicks = append(laid.XTicks, at(x, 0, x))
		}
		for y := 0.0; y < yMax+yStep/2; y += yStep {
			laid.YTicks = append(laid.YTicks, at(0, y, y))
		}
		for j, line := range c.Lines {
			for _, pt := range line {
				laid.Paths[j] = append(laid.Paths[j], at(pt.X, pt.Y, pt.Y))
			}
		}
		panels = append(panels, laid)
	}
	return panels
}

// scale returns a round top for the vertical axis, and a step that reaches it in at most five.
func (p picture) scale() (top, step float64) {
	for _, c := range p.Charts {
		for _, line := range c.Lines {
			for _, pt := range line {
				top = max(top, pt.Y)
			}
		}
	}
	power := math.Pow(10, math.Floor(math.Log10(top/5)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step = factor * power; 5*step >= top {
			break
		}
	}
	return math.Ceil(top/step) * step, step
}

// End returns the last mark of a line.
func (p panel) End(line int) mark {
	return p.Paths[line][len(p.Paths[line])-1]
}
