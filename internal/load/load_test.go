package load

import (
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"tarn/internal/errs"
)

func TestSeatsMatchAModel(t *testing.T) {
	type taken struct {
		Seat
		principal string
		bytes     int
	}
	var seats []*taken
	meter, random := NewMeter(Limits{Requests: 12}), rand.New(rand.NewPCG(1, 2))
	// expect checks a refusal against what one more would add up to.
	expect := func(err error, principal string, more, limit int, weigh func(*taken) int) {
		own, all := more, more
		for _, seat := range seats {
			if all += weigh(seat); seat.principal == principal {
				own += weigh(seat)
			}
		}
		if throttled := own > limit/Shares; errs.Is(err, errs.Throttled) != throttled || errs.Is(err, errs.Unavailable) != (!throttled && all > limit) {
			t.Fatalf("%d of %d, with a limit of %d: %v", own, all, limit, err)
		}
	}
	for range 5000 {
		switch i := random.IntN(len(seats) + 1); {
		case i == len(seats) || random.IntN(3) == 0:
			principal := string(rune('a' + random.IntN(6)))
			seat, err := meter.Enter(principal)
			if expect(err, principal, 1, 12, func(*taken) int { return 1 }); err == nil {
				seats = append(seats, &taken{Seat: seat, principal: principal})
			}
		case random.IntN(4) == 0:
			seats[i].Leave()
			seats = slices.Delete(seats, i, i+1)
		default:
			bytes := random.IntN(40 << 20)
			err := seats[i].Hold(bytes)
			if expect(err, seats[i].principal, bytes, maxBodyBytes, func(seat *taken) int { return seat.bytes }); err == nil {
				seats[i].bytes += bytes
			}
		}
	}
}

func TestEachPrincipalHasItsOwnRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		meter := NewMeter(Limits{Rate: 10})
		admitted := func(principal string) (count int) {
			for range 100 {
				if _, err := meter.Enter(principal); err == nil {
					count++
				}
			}
			return count
		}
		burst, other := admitted("ana"), admitted("ben")
		time.Sleep(time.Second / 2)
		if later := admitted("ana"); burst != 10 || other != 10 || later != 5 {
			t.Errorf("admitted %d, %d and %d", burst, other, later)
		}
	})
}

func BenchmarkSeat(b *testing.B) {
	meter := NewMeter(Limits{Rate: 1 << 30})
	b.RunParallel(func(turns *testing.PB) {
		for turns.Next() {
			seat, _ := meter.Enter("ana")
			seat.Leave()
		}
	})
}

func TestARequestAllocatesNothing(t *testing.T) {
	meter, principal := NewMeter(Limits{}), t.Name()
	if allocations := testing.AllocsPerRun(100, func() { seat, _ := meter.Enter(principal); seat.Leave() }); allocations > 0 {
		t.Errorf("it allocates %v times", allocations)
	}
}
