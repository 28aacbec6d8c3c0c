//go:build stores

package faults_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"tarn/tests/harness"
)

const (
	succeeded = "SUCCEEDED"
	noAnswer  = "NO_ANSWER"
	hidden    = "TABLE_OR_VIEW_NOT_FOUND"
)

// fate is what an answer says of a change.
type fate int

const (
	doubtful fate = iota
	made
	refused
)

// failures holds all the ways in which a request may fail because of a fault.
var failures = map[string]struct {
	fate
	// unaudited is set where the database was lost, so that no record could be written.
	unaudited bool
}{
	noAnswer:                 {doubtful, true},
	"COMMIT_OUTCOME_UNKNOWN": {doubtful, true},
	"COMMIT_NOT_CONFIRMED":   {made, false},
	"COMMIT_NOT_PUBLISHED":   {made, false},
	"DATABASE_UNAVAILABLE":   {refused, true},
	"STORAGE_UNAVAILABLE":    {refused, false},
	"DISK_FULL":              {refused, false},
	"ENGINE_FAILURE":         {refused, false},
}

type fields = map[string]any

type request struct {
	method, path string
	body         fields
	// mayBeHidden is set if the caller may lack the right.
	mayBeHidden bool
}

func statement(format string, args ...any) request {
	return request{method: "POST", path: "/api/2.0/sql/statements", body: fields{"statement": fmt.Sprintf(format, args...), "wait_timeout": "50s"}}
}

// answer has the class of an error, or else the state of a statement. Its id is the server's for the request.
type answer struct{ id, class, body string }

var (
	errorClass     = regexp.MustCompile(`"message":"\[([A-Z_.]+)\]`)
	statementState = regexp.MustCompile(`"status":\{"state":"([A-Z]+)"`)
	statementID    = regexp.MustCompile(`"statement_id":"([^"]+)"`)
)

func find(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func (a answer) disturbed() bool {
	_, listed := failures[a.class]
	return listed
}

func (a answer) fate() fate {
	switch {
	case a.class == succeeded:
		return made
	case a.disturbed():
		return failures[a.class].fate
	}
	return refused
}

// answers is what the clients have been told.
type answers struct {
	mu sync.Mutex
	// audited holds the ids of the requests that must have a record.
	audited []string
	byClass map[string]int
}

func (s *answers) add(a answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byClass == nil {
		s.byClass = map[string]int{}
	}
	if s.byClass[a.class]++; !failures[a.class].unaudited {
		s.audited = append(s.audited, a.id)
	}
}

func (s *answers) soFar() (audited []string, byClass map[string]int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.audited), maps.Clone(s.byClass)
}

// disturbed counts the requests that have failed because of a fault.
func (s *answers) disturbed() (count int) {
	_, byClass := s.soFar()
	for class := range failures {
		count += byClass[class]
	}
	return count
}

// send fails the test on an answer that neither a fault nor a rival writer explains, such as an internal error.
func (c *cluster) send(to *replica, as *harness.User, r request) answer {
	a := c.exchange(to, as, r)
	c.answers.add(a)
	if a.class != succeeded && !a.disturbed() && !strings.Contains(a.class, "CONCURRENT") && (a.class != hidden || !r.mayBeHidden) {
		logged := regexp.MustCompile(`.*(` + cmp.Or(find(statementID, a.body), a.id) + `).*`).FindString(to.Log())
		c.t.Errorf("%s %s %v: %.400s\n%s", r.method, r.path, r.body, a.body, logged)
	}
	if a.disturbed() {
		time.Sleep(20 * time.Millisecond)
	}
	return a
}

func (c *cluster) exchange(to *replica, as *harness.User, r request) answer {
	var body []byte
	if r.body != nil {
		body, _ = json.Marshal(r.body) // plain data always encodes
	}
	outgoing, _ := http.NewRequestWithContext(c.t.Context(), r.method, to.URL+r.path, bytes.NewReader(body)) // the URL is well-formed
	outgoing.Header = http.Header{"Authorization": {"Bearer " + as.Token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(outgoing)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return answer{class: noAnswer, body: err.Error()}
	}
	a, otherwise := answer{id: response.Header.Get("X-Request-Id"), body: string(body)}, succeeded
	if response.StatusCode >= http.StatusMultipleChoices {
		otherwise = response.Status
	}
	head := a.body[:min(len(a.body), 1000)]
	a.class = cmp.Or(find(errorClass, head), find(statementState, head), otherwise)
	return a
}

// sender is [cluster.send] or [cluster.insist].
type sender func(*replica, *harness.User, request) answer

// insist repeats a request while the last fault lingers, and fails the test if Tarn does not recover.
func (c *cluster) insist(to *replica, as *harness.User, r request) answer {
	for deadline := time.Now().Add(time.Minute); ; {
		a := c.send(to, as, r)
		if !a.disturbed() {
			return a
		} else if time.Now().After(deadline) {
			c.t.Errorf("%s %s %v still fails: %.400s", r.method, r.path, r.body, a.body)
			return a
		}
	}
}
