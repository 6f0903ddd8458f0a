package standin

// Quirks choose between readings of what nobody has confirmed on a real
// server. The zero value takes the harsher one: the server refuses what a
// client would like it to accept, and accepts what a client would like it to
// refuse. The last group is the exception, and adds faults.
type Quirks struct {
	// AppendTestSteps lets a POST add to a filled table. Otherwise it is 400.
	AppendTestSteps bool
	// AnyStepKeys stores steps whatever their columns. Otherwise keys that are
	// not the project's are 400.
	AnyStepKeys bool
	// ReadableCustomFields lets any member of a project read /customfields.
	// Otherwise it takes an admin.
	ReadableCustomFields bool
	// ClampPageSize lowers a page[size] above the maximum. Otherwise it is 400.
	ClampPageSize bool
	// AnyoneSetsAuthor lets any member name someone else as the author of an
	// item or a comment. Otherwise it takes an admin.
	AnyoneSetsAuthor bool
	// AcceptEmptyAttributes takes a PATCH with only "attributes":{}, as for a
	// workflow action. Otherwise it is 400.
	AcceptEmptyAttributes bool
	// AnyoneReviews lets an approval be asked of anyone. Otherwise the reviewer
	// must be a project_approver or an admin.
	AnyoneReviews bool
	// AnyRunID accepts a test run id of more than letters, digits, - and _.
	AnyRunID bool
	// BareEnumQueries lets field:id match a custom enumeration. Otherwise only
	// field.KEY:id does.
	BareEnumQueries bool
	// OrderedPartBatches keeps the order of new parts that share a previousPart.
	// Otherwise each lands directly after it, which reverses them.
	OrderedPartBatches bool

	// ScopedQueries keeps a project's searches inside it. Otherwise an SQL
	// clause or an unbalanced bracket reaches every project on the server.
	ScopedQueries bool
	// EnforceSignatures refuses a signature-bound action, and a direct write of
	// the status that it leads to. Otherwise both go through, unsigned.
	EnforceSignatures bool
	// EnforceLinkRules refuses a link that its role's rules do not allow.
	EnforceLinkRules bool
	// OwnVerdictOnly refuses a verdict given in another user's name.
	OwnVerdictOnly bool
	// OneRecordPerCase answers 409 to a second record of a test case in a run.
	// Otherwise it becomes another iteration.
	OneRecordPerCase bool

	// IndexLag hides new items from lists and searches until [Server.FlushIndex].
	IndexLag bool
	// UnsearchableDescriptions leaves descriptions out of the index.
	UnsearchableDescriptions bool
	// BacklinkBug swaps the ends of a backlink, as release 2612 does.
	BacklinkBug bool
}
