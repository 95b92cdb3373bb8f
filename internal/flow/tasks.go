package flow

import "context"

// Tasks runs so many on up to the given number of workers, and returns the failure of the earliest. newTask makes one worker's function.
func Tasks(ctx context.Context, workers, count int, newTask func() func(task int) error) error {
	return Run(ctx, workers, Counted(count, func() ReadFunc[struct{}] {
		do := newTask()
		return func(_ context.Context, task int, _ func(struct{}) error) error { return do(task) }
	}), Discard[struct{}]())
}
