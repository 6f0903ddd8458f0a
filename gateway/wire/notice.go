package wire

import "time"

// Notice is what a webhook is sent, and what an e-mail is made from. Its JSON form is stored.
type Notice struct {
	ID   string     `json:"id"`
	Type string     `json:"type"` // one of the kinds in a team file, or [NoticeTest]
	Time time.Time  `json:"timestamp"`
	Data NoticeData `json:"data"`
}

// NoticeTest is the type of a notice that an admin asked for.
const NoticeTest = "test"

// NoticeData says what has happened. None of it is in an agent's words.
type NoticeData struct {
	Summary string `json:"summary"`
	Detail  string `json:"detail,omitzero"`
	Link    string `json:"link"` // to where a person decides

	Project    string   `json:"project,omitzero"`
	Agent      string   `json:"agent,omitzero"`
	Task       string   `json:"task,omitzero"`
	Connection string   `json:"connection,omitzero"`
	Held       []string `json:"held,omitempty"`
	People     []string `json:"people,omitempty"` // who may act on it
}

// Receiver says how a mailbox or a webhook has fared in the last week.
type Receiver struct {
	ID      string    `json:"id" doc:"mail:ADDRESS or webhook:ID."`
	Status  string    `json:"status" enum:"ok,failing" doc:"Failing if a notice is being tried again, or the last one was given up."`
	Sent    int       `json:"sent"`
	Waiting int       `json:"waiting"`
	GivenUp int       `json:"given_up"`
	Problem string    `json:"problem,omitzero" doc:"Why it is failing."`
	NextTry time.Time `json:"next_try,omitzero"`
}

// The statuses of a receiver.
const (
	ReceiverOK      = "ok"
	ReceiverFailing = "failing"
)

// TestNotice asks for a notice to be sent to every webhook, and to one mailbox.
type TestNotice struct {
	To string `json:"to,omitzero" maxLength:"128" doc:"The person to mail. The default is whoever asks."`
}
