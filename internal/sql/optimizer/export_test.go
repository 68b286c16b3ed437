package optimizer

import "slices"

// RuleNames returns each name that Settings.ExcludedRules knows, once.
func RuleNames() []string {
	names := []string{strengthenRule, transferRule, shareRule}
	for _, rule := range rules {
		names = append(names, rule.name)
	}
	for _, rule := range expressionRules {
		names = append(names, rule.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
