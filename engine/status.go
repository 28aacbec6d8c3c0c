package engine

// Status is how busy an engine is.
type Status struct{ Running, Waiting, Memory, HotBytes int64 }

// Status is for metrics.
func (e *Engine) Status() Status {
	free, waiting := e.queue.Lengths()
	status := Status{Running: int64(maxRunning - free), Waiting: int64(waiting), Memory: e.worker.ResidentBytes()}
	if e.hot != nil {
		status.HotBytes = e.hot.Size()
	}
	return status
}
