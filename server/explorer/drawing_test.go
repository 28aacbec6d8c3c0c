package explorer

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"tarn/catalog/datatype"
	"tarn/engine/statement"
)

func TestBoxesNeverOverlapAndArrowsPointRight(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 2))
	for round := range 500 {
		boxes, cyclic := make([]*box, 1+random.IntN(12)), round%2 == 0
		for i := range boxes {
			boxes[i] = &box{Height: 50 + random.IntN(200)}
		}
		var arrows []*arrow
		for range random.IntN(25) {
			if from, to := random.IntN(len(boxes)), random.IntN(len(boxes)); from < to || cyclic {
				arrows = append(arrows, &arrow{from: boxes[from], to: boxes[to], thickness: random.IntN(20)})
			}
		}
		random.Shuffle(len(boxes), func(i, j int) { boxes[i], boxes[j] = boxes[j], boxes[i] })
		width, height := arrange(boxes, arrows)
		for _, a := range arrows {
			if steps := (a.to.X - a.from.X) / (boxWidth + layerGap); steps <= 0 && !cyclic || steps > 0 && len(a.lanes) != steps-1 {
				t.Fatalf("round %d: an arrow goes %d layers to the right, through %d lanes", round, steps, len(a.lanes))
			}
			boxes = append(boxes, a.lanes...)
		}
		for i, a := range boxes {
			if a.X < 0 || a.Y < 0 || a.X+boxWidth > width || a.Y+a.Height > height {
				t.Fatalf("round %d: %+v is outside %d by %d", round, a, width, height)
			}
			for _, b := range boxes[:i] {
				if a.X == b.X && a.Y <= b.Y+b.Height && b.Y <= a.Y+a.Height {
					t.Fatalf("round %d: %+v overlaps %+v", round, a, b)
				}
			}
		}
	}
}

func TestAChartKeepsItsValuesInOrderAndInsideThePlot(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 3))
	values := []*string{nil}
	for _, text := range []string{"0", "-0.0", "1", "-3", "0.25", "99999.99", "1.0E300", "-1.7E308", "4.9E-324", "1.0E-20", "NaN", "-Infinity"} {
		values = append(values, &text)
	}
	for range 2000 {
		rows := &grid{Statement: &statement.Statement{}}
		rows.Columns = datatype.FieldsOf(datatype.Double, "y")
		for range 1 + random.IntN(4) {
			rows.Cells = append(rows.Cells, []*string{values[random.IntN(len(values))]})
		}
		c := suggestChart(rows)
		if c.draw(); len(c.Ticks) < 2 || len(c.Ticks) > wantedTicks+3 {
			t.Fatalf("the ticks are %v", c.Ticks)
		}
		first, _ := strconv.ParseFloat(orNull(rows.Cells[0][0]), 64)
		for i, m := range c.Marks {
			value, _ := strconv.ParseFloat(orNull(rows.Cells[i][0]), 64)
			inside := m.Top >= plotTop-0.01 && m.Top+m.Height <= plotBottom+0.01
			if !inside || m.Drawn && c.Marks[0].Drawn && value > first && m.Y > c.Marks[0].Y {
				t.Fatalf("the marks are %+v", c.Marks)
			}
		}
	}
}
