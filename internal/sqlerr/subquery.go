package sqlerr

// CorrelatedJoinCondition is a subquery in a join's condition that reads both sides.
var CorrelatedJoinCondition = &Class{"UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION", "0A000", Analysis}
