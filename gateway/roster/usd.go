package roster

// USD is an amount of money in millionths of a US dollar.
type USD int64
