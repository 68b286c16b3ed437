package sqlerr

// Classes of running on a cluster.
var (
	ShuffleFailed = &Class{"SHUFFLE_FAILED", "58030", Runtime}
	TaskLost      = &Class{"TASK_LOST", "58000", Runtime}
)
