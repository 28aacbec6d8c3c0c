//go:build stores

package faults_test

import (
	"errors"
	"fmt"

	"tarn/tests/harness"
)

// access is one user's right to read a table, which is given and taken in turn. It is not safe for concurrent use.
type access struct {
	*cluster
	user          *harness.User
	grant, revoke request
	// uses need the right.
	uses []request
	// held is what the last change that was not refused asked for. Doubtful is set if it may not have been made.
	held, doubtful bool
}

func (a *access) toggle(at *replica) {
	change := a.grant
	if a.held {
		change = a.revoke
	}
	if told := a.send(at, a.admin, change).fate(); told != refused {
		a.held, a.doubtful = !a.held, told == doubtful
	}
}

// check tries some uses on each replica.
func (a *access) check(send sender, uses ...request) (problems error) {
	for i, at := range a.replicas {
		for _, use := range uses {
			use.mayBeHidden = true
			switch class := send(at, a.user, use).class; {
			case a.doubtful:
			case class == succeeded && !a.held:
				problems = errors.Join(problems, fmt.Errorf("replica %d ignores a revoke: %v", i, use))
			case class == hidden && a.held:
				problems = errors.Join(problems, fmt.Errorf("replica %d ignores a grant: %v", i, use))
			}
		}
	}
	return problems
}
