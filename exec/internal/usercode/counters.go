package usercode

// AddCounters adds those of all instances to sums. It is called once the code has stopped.
func (j *Job) AddCounters(sums map[string]int64) {
	for _, in := range j.instances {
		for name, sum := range in.out.Counters {
			sums[name] += *sum
		}
	}
}
