package source

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"

	"github.com/golang-jwt/jwt/v5"
	"github.com/open-policy-agent/opa/v1/bundle"
	"github.com/open-policy-agent/opa/v1/util"

	"remit/gateway/policy"
)

const (
	signatureFile = ".signatures.json"
	keyID         = "default" // what opa looks for unless told otherwise
)

// claims is what a signature vouches for: OPA's claims, and two of our own
// that OPA passes over.
type claims struct {
	jwt.RegisteredClaims
	Files []bundle.FileInfo `json:"files"`
	Scope string            `json:"scope,omitempty"`

	Serial int64 `json:"serial,omitempty"`
	// Revision is the files' digest. It fixes every byte, whereas Files has only
	// the hash of what OPA's parser makes of a data file or manifest.
	Revision string `json:"revision,omitempty"`
}

// sign returns the content of the signature file.
func (k *PrivateKey) sign(files policy.Files, serial int64) ([]byte, error) {
	c := claims{Serial: serial, Revision: files.Digest()}
	for _, name := range files.Paths() {
		info, err := hashFile(name, files[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		c.Files = append(c.Files, info)
	}
	token := jwt.NewWithClaims(jwt.SigningMethodES256, c)
	token.Header["kid"] = keyID
	signed, err := token.SignedString(k.key)
	if err != nil {
		return nil, err
	}
	return json.Marshal(bundle.SignaturesConfig{Signatures: []string{signed}})
}

// hashFile hashes a file as OPA does.
func hashFile(name string, data []byte) (bundle.FileInfo, error) {
	var value any = data
	if bundle.IsStructuredDoc(name) {
		value = nil
		if err := util.Unmarshal(data, &value); err != nil {
			return bundle.FileInfo{}, err
		}
	}
	hasher, err := bundle.NewSignatureHasher(bundle.SHA256)
	if err != nil {
		return bundle.FileInfo{}, err
	}
	sum, err := hasher.HashFile(value)
	return bundle.NewFile(name, hex.EncodeToString(sum), bundle.SHA256.String()), err
}

// accept is the one way from a snapshot to content. The key may be nil.
func accept(from snapshot, key *PublicKey) (Content, error) {
	if from.err != nil {
		return Content{}, from.err
	}
	if err := refuseDelta(from.files); err != nil {
		return Content{}, err
	}
	content := Content{Files: maps.Clone(from.files), Version: from.version}
	maps.DeleteFunc(content.Files, func(name string, _ []byte) bool { return !policy.Belongs(name) })
	if key == nil {
		return content, nil
	}
	signed, err := key.verify(from.files)
	if err != nil {
		return Content{}, err
	}
	content.Signed, content.Serial = true, signed.Serial
	switch signed.Revision {
	case content.Files.Digest():
		return content, nil
	case "": // signed by opa itself
		return content, normalize(content.Files)
	}
	return Content{}, errors.New("the text of a data file or of the manifest was altered after signing")
}

// refuseDelta refuses what OPA would read as a patch, which it never verifies.
func refuseDelta(files policy.Files) error {
	for _, name := range files.Paths() {
		if path.Base(name) == "patch.json" {
			return fmt.Errorf("%s makes this a delta bundle, and only complete bundles are accepted", name)
		}
	}
	return nil
}

// verify checks that files are all and only what the key's holder signed.
func (k *PublicKey) verify(files policy.Files) (*claims, error) {
	signature, ok := files[signatureFile]
	if !ok {
		return nil, errors.New("the bundle is not signed")
	}
	c, err := k.open(signature)
	if err != nil {
		return nil, err
	}
	listed := map[string]bundle.FileInfo{}
	for _, info := range c.Files {
		name := entryName(info.Name)
		// Only what belongs is read from a folder or a repository.
		if _, ok := files[name]; !ok && policy.Belongs(name) {
			return nil, fmt.Errorf("%s was signed but is missing", name)
		}
		listed[name] = info
	}
	for _, name := range files.Paths() {
		switch _, ok := listed[name]; {
		case name == signatureFile:
		case !ok:
			return nil, fmt.Errorf("%s is not covered by the signature", name)
		case bundle.VerifyBundleFile(name, *bytes.NewBuffer(files[name]), listed) != nil:
			return nil, fmt.Errorf("%s was altered after signing", name)
		}
	}
	return c, nil
}

// open returns the claims in a signature file, if the key's holder made it.
// As in OPA, times in the claims mean nothing: the serial says which is newer.
func (k *PublicKey) open(signature []byte) (*claims, error) {
	var config bundle.SignaturesConfig
	if err := json.Unmarshal(signature, &config); err != nil {
		return nil, fmt.Errorf("%s is malformed: %w", signatureFile, err)
	}
	if n := len(config.Signatures); n != 1 {
		return nil, fmt.Errorf("%s holds %d signatures instead of one", signatureFile, n)
	}
	var c claims
	token, err := jwt.ParseWithClaims(config.Signatures[0], &c, func(*jwt.Token) (any, error) { return k.key, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodES256.Alg()}), jwt.WithoutClaimsValidation())
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed):
		return nil, fmt.Errorf("%s is malformed: %w", signatureFile, err)
	case err != nil && token.Method != jwt.SigningMethodES256:
		return nil, fmt.Errorf("the signature's algorithm is %.20q, and only ES256 is accepted", fmt.Sprint(token.Header["alg"]))
	case err != nil:
		return nil, errors.New("the signature was not made with this key, or was altered")
	case c.Scope != "":
		return nil, fmt.Errorf("the signature holds only for the scope %q", c.Scope)
	}
	return &c, nil
}

// normalize replaces each file that OPA hashes in parsed form with that form.
// Its text is not signed, and another parser could read more into it: the
// manifest's decoder, for one, merges repeated keys that the hash leaves out.
func normalize(files policy.Files) error {
	for name, data := range files {
		if !bundle.IsStructuredDoc(name) {
			continue
		}
		var value any
		err := util.Unmarshal(data, &value)
		if err == nil {
			files[name], err = json.Marshal(value)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
