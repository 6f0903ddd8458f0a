package backup

// Seal lets a test make an archive that no gateway would.
var Seal = seal
