//go:build stores

package faults_test

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"sync"
)

var markPattern = regexp.MustCompile(`mark_\d+`)

// ledger is something to write to. Each write leaves copies of a mark of its own, and the answer to read shows all marks.
type ledger struct {
	*cluster
	name   string
	writes []func(mark string) request
	read   request
	copies int

	mu sync.Mutex
	// fates is by mark. A write is doubtful while it is under way.
	fates map[string]fate
}

// tableLedger leaves each mark in two rows, so that half a write shows too.
func (c *cluster) tableLedger(table string) *ledger {
	return &ledger{cluster: c, name: table, copies: 2, read: statement("SELECT marks FROM %s", table), writes: []func(string) request{
		func(mark string) request {
			return statement("INSERT INTO %s VALUES (3, '%s'), (4, '%[2]s')", table, mark)
		},
		func(mark string) request {
			return statement("UPDATE %s SET marks = concat(marks, ' %s') WHERE id < 3", table, mark)
		},
		func(mark string) request {
			return statement(`MERGE INTO %s t USING (VALUES (1), (0)) AS s(id) ON t.id = s.id
				WHEN MATCHED THEN UPDATE SET marks = concat(marks, ' %s') WHEN NOT MATCHED THEN INSERT (id, marks) VALUES (3, '%[2]s')`, table, mark)
		},
	}}
}

func (l *ledger) begin() (mark string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fates == nil {
		l.fates = map[string]fate{}
	}
	mark = fmt.Sprint("mark_", len(l.fates))
	l.fates[mark] = doubtful
	return mark
}

// settle notes what an answer, or a read, has told of a write.
func (l *ledger) settle(mark string, told fate) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.fates[mark]; known == doubtful {
		l.fates[mark] = told
	} else if told != doubtful && told != known {
		return fmt.Errorf("%s: the write of %s was refused, and yet made", l.name, mark)
	}
	return nil
}

func (l *ledger) write(to *replica, kind func(string) request) error {
	mark := l.begin()
	return l.settle(mark, l.send(to, l.admin, kind(mark)).fate())
}

// check requires each write to be there whole and once, or not at all. One that was acknowledged or seen before must be there.
func (l *ledger) check(at *replica, send sender) (problems error) {
	l.mu.Lock()
	before := maps.Clone(l.fates)
	l.mu.Unlock()
	a := send(at, l.admin, l.read)
	if a.class != succeeded {
		return nil
	}
	seen := map[string]int{}
	for _, mark := range markPattern.FindAllString(a.body, -1) {
		seen[mark]++
	}
	for mark, count := range seen {
		if problems = errors.Join(problems, l.settle(mark, made)); count != l.copies {
			problems = errors.Join(problems, fmt.Errorf("%s: %s is there %d times, not %d", l.name, mark, count, l.copies))
		}
	}
	for mark, known := range before {
		if known == made && seen[mark] == 0 {
			problems = errors.Join(problems, fmt.Errorf("%s: %s is lost", l.name, mark))
		}
	}
	return problems
}
