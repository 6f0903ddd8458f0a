package scripted

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"
)

// sign returns a thought signature for subject. It is a checksum: it shows that
// a client handed it back unchanged, with no state and across restarts.
func sign(subject string) string {
	sum := sha256.Sum256([]byte("scripted " + subject))
	return base64.StdEncoding.EncodeToString(append(sum[:], subject...))
}

// signed returns the subject of a signature that [sign] made.
func signed(signature string) (subject string, ok bool) {
	raw, err := base64.StdEncoding.DecodeString(signature)
	if err != nil || len(raw) < sha256.Size {
		return "", false
	}
	subject = string(raw[sha256.Size:])
	return subject, sign(subject) == signature
}

// checkGeminiSignature refuses a signature that was not made for tool. Google
// takes either alphabet of base64, and a placeholder for calls from elsewhere.
func checkGeminiSignature(signature, tool string) *refusal {
	const placeholder = "skip_thought_signature_validator"
	switch signature {
	case "", placeholder, base64.StdEncoding.EncodeToString([]byte(placeholder)):
		return nil
	}
	if strings.ReplaceAll(strings.ReplaceAll(signature, "-", "+"), "_", "/") != sign(tool) {
		return invalid("Corrupted thought signature.")
	}
	return nil
}

// unsignedCall is Google's refusal of a step whose first call has no signature.
// It applies only since the user last wrote.
func unsignedCall(tool string, index int) *refusal {
	return invalid("Function call is missing a thought_signature in functionCall parts. This is required for tools "+
		"to work correctly. Additional data, function call `default_api:%s`, position %d.", tool, index+1)
}
