package conf

// Cluster is the settings of queries that may run on other processes.
type Cluster struct{ LeastInput, LeastTask int64 }

var defaultCluster = Cluster{LeastInput: 1 << 30, LeastTask: 8 << 20}

func clusterSettings() []Setting {
	return []Setting{
		{"carbide.cluster.minInputBytes", "1g", "With --ray, a query that reads less than this stays on the coordinator.",
			size("", func(s *Settings, n int64) { s.Cluster.LeastInput = n })},
		{"carbide.cluster.minTaskBytes", "8m", "With --ray, the least input that is worth a task of its own.",
			size("", func(s *Settings, n int64) { s.Cluster.LeastTask = n })},
	}
}
