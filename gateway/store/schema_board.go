package store

// What a project's board is read from.
const boardIndexes = `SELECT 1;`
