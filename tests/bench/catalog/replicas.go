package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const maxReplicas = 3

// timeReplicas spreads the same connections over more and more replicas, and reports what Postgres does for a request.
func (b *bench) timeReplicas(ctx context.Context) (err error) {
	t, err := b.startFilled(ctx, "replicated", schemaSize)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.stop()) }()
	if err := t.restart(ctx); err != nil {
		return err
	}
	var gets []string
	for n := range schemaSize {
		gets = append(gets, tablePath(readSchema, tableName(n)))
	}
	printHeading(fmt.Sprintf("Get table, %d connections in all", connections))
	var alone series
	for count := 1; count <= maxReplicas; count++ {
		if count > 1 {
			if err := t.addReplica(ctx); err != nil {
				return err
			}
		}
		var results series
		for range *rounds + 1 {
			result, err := b.readReplicas(ctx, t, gets)
			if err != nil {
				return err
			}
			results = append(results, result)
		}
		if results = results[1:]; count == 1 { // the first run warms up
			alone = results
		}
		printRow(fmt.Sprint("Replicas: ", count), results, "against one "+spread("%.2fx", results.over(alone)))
	}
	return nil
}

func (b *bench) readReplicas(ctx context.Context, t *tarn, requests []string) (sample, error) {
	pids, shares := make([]int, len(t.replicas)), make([]work, len(t.replicas))
	for i, replica := range t.replicas {
		pids[i] = replica.PID()
	}
	return b.measure(ctx, pids, func() (total work, _ error) {
		err := each(len(shares), func(n int) (err error) {
			replica := t.server
			replica.URL = t.replicas[n].URL
			shares[n], err = b.hammer(ctx, replica, (connections+n)/len(shares), time.Duration(*seconds)*time.Second, requests)
			return err
		})
		for _, share := range shares {
			total = work{total.done + share.done, max(total.took, share.took)}
		}
		return total, err
	})
}
