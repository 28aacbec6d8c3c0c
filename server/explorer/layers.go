package explorer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The spacing of a drawn graph, in pixels.
const (
	boxWidth, layerGap = 204, 64
	boxGap, laneGap    = 18, 10
	graphMargin        = 20
	orderingSweeps     = 4
)

// box is a node of a graph that is drawn in layers, from left to right. A lane is a box that only keeps room for
// an arrow to pass through a layer.
type box struct {
	X, Y, Height int

	layer         int
	isLane        bool
	before, after []*box
	position      float64
}

// arrow leads from one box to another, through a lane in each layer between them.
type arrow struct {
	from, to *box
	// thickness is the height of its lanes.
	thickness int
	lanes     []*box
}

// arrange places boxes so that none overlap and, but for those that close a cycle, all arrows point right.
func arrange(boxes []*box, arrows []*arrow) (width, height int) {
	assignLayers(boxes, arrows)
	layers := make([][]*box, len(boxes))
	for _, b := range boxes {
		layers[b.layer] = append(layers[b.layer], b)
	}
	layers = slices.DeleteFunc(layers, func(layer []*box) bool { return layer == nil }) // only the last ones are empty
	for _, a := range arrows {
		for layer, last := a.from.layer+1, a.from; layer <= a.to.layer; layer++ {
			next := a.to
			if layer < a.to.layer {
				next = &box{Height: a.thickness, isLane: true}
				a.lanes, layers[layer] = append(a.lanes, next), append(layers[layer], next)
			}
			last.after, next.before, last = append(last.after, next), append(next.before, last), next
		}
	}
	untangle(layers)
	heights := make([]int, len(layers))
	for i, layer := range layers {
		for j, b := range layer {
			if j > 0 && b.isLane && layer[j-1].isLane {
				heights[i] += laneGap
			} else if j > 0 {
				heights[i] += boxGap
			}
			b.X, b.Y, heights[i] = graphMargin+i*(boxWidth+layerGap), heights[i], heights[i]+b.Height
		}
	}
	height = slices.Max(heights) + 2*graphMargin
	for i, layer := range layers {
		for _, b := range layer {
			b.Y += (height - heights[i]) / 2
		}
	}
	return len(layers)*(boxWidth+layerGap) - layerGap + 2*graphMargin, height
}

// assignLayers puts each box one layer beyond the furthest of its sources, and then moves those without any up to their targets.
func assignLayers(boxes []*box, arrows []*arrow) {
	sources, nearestTarget := map[*box][]*box{}, map[*box]int{}
	for _, a := range arrows {
		sources[a.to] = append(sources[a.to], a.from)
	}
	placed := map[*box]bool{} // false while a box waits for its sources
	var place func(*box)
	place = func(b *box) {
		if _, met := placed[b]; met {
			return
		}
		placed[b] = false
		for _, source := range sources[b] {
			if place(source); placed[source] {
				b.layer = max(b.layer, source.layer+1)
			}
		}
		placed[b] = true
	}
	for _, b := range boxes {
		place(b)
	}
	for _, a := range arrows {
		if nearest, known := nearestTarget[a.from]; sources[a.from] == nil && (!known || a.to.layer < nearest) {
			nearestTarget[a.from] = a.to.layer
		}
	}
	for b, nearest := range nearestTarget {
		b.layer = nearest - 1
	}
}

// untangle sorts each layer by where its boxes' neighbours are, so that few arrows cross.
func untangle(layers [][]*box) {
	order := func(layer []*box, neighbours func(*box) []*box) {
		for _, b := range layer {
			if others := neighbours(b); others != nil {
				b.position = 0
				for _, other := range others {
					b.position += other.position / float64(len(others))
				}
			}
		}
		slices.SortStableFunc(layer, func(a, b *box) int { return cmp.Compare(a.position, b.position) })
		for i, b := range layer {
			b.position = (float64(i) + 0.5) / float64(len(layer))
		}
	}
	for range orderingSweeps {
		for _, layer := range layers {
			order(layer, func(b *box) []*box { return b.before })
		}
		for _, layer := range slices.Backward(layers) {
			order(layer, func(b *box) []*box { return b.after })
		}
	}
}

// path runs at an offset in each of the arrow's lanes.
func (a *arrow) path(y, endY, offset int) string {
	var path strings.Builder
	x := a.from.X + boxWidth
	fmt.Fprintf(&path, "M%d %d", x, y)
	bend := func(toX, toY int) {
		fmt.Fprintf(&path, "C%d %d %d %d %d %d", x+layerGap/2, y, toX-layerGap/2, toY, toX, toY)
	}
	for _, lane := range a.lanes {
		bend(lane.X, lane.Y+offset)
		x, y = lane.X+boxWidth, lane.Y+offset
		fmt.Fprintf(&path, "H%d", x)
	}
	bend(a.to.X, endY)
	return path.String()
}
