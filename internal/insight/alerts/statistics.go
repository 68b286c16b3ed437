package alerts

import (
	"math"
	"slices"
)

func last(values []float64, count int) []float64 { return values[max(len(values)-count, 0):] }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// logOf does not tell apart times too short to measure well.
func logOf(seconds float64) float64 { return math.Log(max(seconds, 0.01)) }

func meanLog(times []float64) (mean float64) {
	for _, seconds := range times {
		mean += logOf(seconds) / float64(len(times))
	}
	return mean
}

// noise estimates the standard deviation of the times' logarithms. A few runs
// say little about it, so it starts from what is usual, and no outlier counts in full.
func noise(times []float64) float64 {
	const usual, usualRuns, mostDeviation = 0.15, 4, 0.5
	middle, squares := logOf(median(times)), usualRuns*usual*usual
	for _, seconds := range times {
		squares += math.Pow(min(math.Abs(logOf(seconds)-middle), mostDeviation), 2)
	}
	return math.Sqrt(squares / float64(usualRuns+len(times)-1))
}

// trend fits Theil and Sen's line, and returns its value at the last run. The
// slope is zero unless Kendall's test finds the times clearly rising.
func trend(times []float64) (level, slope float64) {
	var slopes []float64
	rising, n := 0.0, float64(len(times))
	for i := range times {
		for j := range i {
			slopes = append(slopes, (times[i]-times[j])/float64(i-j))
			rising += math.Copysign(1, times[i]-times[j]-1e-9)
		}
	}
	if len(times) < leastRuns || rising < 2.4*math.Sqrt(n*(n-1)*(2*n+5)/18) {
		return median(times), 0
	}
	slope = median(slopes)
	projected := make([]float64, len(times))
	for i, seconds := range times {
		projected[i] = seconds + slope*float64(len(times)-1-i)
	}
	return median(projected), slope
}
