package audit

import (
	"errors"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFloodLeavesFewRecordsAndLosesNoCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		records, refusals, outages := 0, map[string]int{}, 1
		ration := NewRation(func(events ...Event) error {
			mu.Lock()
			defer mu.Unlock()
			if len(events) > 1 && outages > 0 {
				outages--
				return errors.New("the database is away")
			}
			for _, event := range events {
				count := 1
				if event.Params != nil {
					count, _ = strconv.Atoi(event.Params[1])
				}
				records, refusals[event.Principal] = records+1, refusals[event.Principal]+count
			}
			return nil
		}, time.Minute)
		const minutes, perSecond = 10, 50
		for i := range minutes * 60 * perSecond {
			event := Event{Origin: Origin{SourceIP: fmt.Sprint("2001:db8::", i)}}
			if i == 20_000 {
				event.Principal = "ana"
			}
			if err := ration.Record(event); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Second / perSecond)
		}
		time.Sleep(time.Minute)
		mu.Lock()
		defer mu.Unlock()
		if records > rationBurst+minutes*30 || refusals[""] != minutes*60*perSecond-1 || refusals["ana"] != 1 {
			t.Errorf("%d records tell of %v", records, refusals)
		}
	})
}
