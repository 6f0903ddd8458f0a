package wire

import (
	"time"

	"remit/gateway/roster"
)

// The headers that describe a backup.
const (
	HeaderBackupKey  = "Remit-Key-Id"
	HeaderBackupTime = "Remit-Backup-Time"
)

// Backup describes a backup.
type Backup struct {
	ID   string    `json:"id" doc:"The ledger's last record in it."`
	Time time.Time `json:"time"`
	Key  string    `json:"key" doc:"The id of the secrets key that opens it."`
	Size int64     `json:"size"`
}

// Rotation says what has replaced the secrets key.
type Rotation struct {
	ID        string `json:"id" doc:"The new secrets key's id."`
	Previous  string `json:"previous" doc:"The old one's, which earlier backups still need."`
	File      string `json:"file" doc:"Where the new key is, on the gateway's host."`
	PublicKey string `json:"public_key" doc:"What verifies checkpoints and audit reports from now on."`
}

// Recovery is what an admin must look at before the agents of a restored gateway go on.
type Recovery struct {
	ID     string `json:"id" doc:"The roster's revision, which a confirmation names."`
	Status string `json:"status" enum:"frozen,active"`

	Restore     *roster.Freeze            `json:"restore,omitzero" doc:"This and the rest are left out unless it is frozen."`
	Changes     []roster.Change           `json:"changes,omitempty" doc:"Made to the roster since the restore."`
	Engagements []RestoredEngagement      `json:"engagements,omitempty"`
	People      []roster.Person           `json:"people,omitempty"`
	Connections []string                  `json:"connections,omitempty" doc:"Those that are not disabled."`
	Standing    []roster.StandingApproval `json:"standing,omitempty"`
	Tasks       []Task                    `json:"tasks,omitempty" doc:"The open ones, which go on from where the backup has them."`
	Unknown     []string                  `json:"unknown,omitempty" doc:"The held calls that nobody has looked into."`
}

// RestoredEngagement is an engagement as the backup has it.
type RestoredEngagement struct {
	ID     string        `json:"id"`
	Status roster.Status `json:"status" doc:"Once the restore is confirmed."`
	Spent  roster.USD    `json:"spent_usd"`
	Budget roster.USD    `json:"budget_usd"`
}

// Confirmation lets the agents of a restored gateway go on.
type Confirmation struct {
	Roster int64                 `json:"roster" doc:"The revision that was looked at."`
	Spend  map[string]roster.USD `json:"spend_usd,omitempty" doc:"Corrected totals, by agent/project."`
}
