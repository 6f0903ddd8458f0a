package wire

import "time"

// Secret describes a secret. No request returns its value.
type Secret struct {
	ID      string    `json:"id" doc:"Its name."`
	SetBy   string    `json:"set_by"`
	SetAt   time.Time `json:"set_at"`
	Expires time.Time `json:"expires,omitzero"`
}

// SecretValue is a secret on its way in.
type SecretValue struct {
	Value   string    `json:"value" writeOnly:"true"`
	Expires time.Time `json:"expires,omitzero" doc:"When its issuer ends it. The gateway warns before then, and sends it regardless."`
}

// Holder says whom a token stands for: a person, or an agent in a project.
type Holder struct {
	Person  string `json:"person,omitzero"`
	Agent   string `json:"agent,omitzero"`
	Project string `json:"project,omitzero"`
	Task    string `json:"task,omitzero"`
	Runner  string `json:"runner,omitzero" doc:"A name for a runner, which may then lease any agent's runs."`
}

// NewToken asks for a token.
type NewToken struct {
	Holder
	Seconds int64 `json:"seconds,omitzero" doc:"How long it is valid. The default is 90 days."`
}

// Token describes a token.
type Token struct {
	ID string `json:"id"`
	Holder
	Status  string    `json:"status" enum:"active,expired,revoked"`
	Issuer  string    `json:"issuer,omitzero"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	Token   string    `json:"token,omitzero" doc:"Its text, given only when it is made."`
}
