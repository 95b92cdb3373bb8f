package exec

// IsSmall is how admission control sees a plan.
var IsSmall = isSmall
