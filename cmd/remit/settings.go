package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"remit/gateway/ops"
)

// configurable lets a command's flags be given by variables and by a file too.
// A flag wins over its variable, and that over the file.
func configurable(cmd *cobra.Command) *cobra.Command {
	cmd.Long = cmd.Short + ".\n\nEach flag can also be a variable, such as REMIT_LOG_LEVEL, or a key of the --config file, such as log-level.\n" +
		"A flag wins over a variable, and a variable over the file."
	path := cmd.Flags().String("config", "", "a YAML `file` of settings, whose keys are these flags' names")
	checkArgs := cmd.Args // which looks for the required flags, and so must come last
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		flags := cmd.LocalFlags()
		if err := setFromEnvironment(flags); err != nil {
			return err
		}
		if *path != "" {
			text, err := invocation{cmd: cmd}.readText(*path, 1<<20)
			if err != nil {
				return fmt.Errorf("--config: %w", err)
			} else if err := setFromFile(flags, text); err != nil {
				return fmt.Errorf("%s: %w", *path, err)
			}
		}
		return checkArgs(cmd, args)
	}
	return cmd
}

func variableOf(flag string) string {
	return "REMIT_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func repeatable(f *pflag.Flag) bool { return strings.Contains(f.Usage, "may be repeated") }

// setFromEnvironment takes an empty variable for one that is not set.
func setFromEnvironment(flags *pflag.FlagSet) (first error) {
	flags.VisitAll(func(f *pflag.Flag) {
		values := []string{strings.TrimSpace(os.Getenv(variableOf(f.Name)))}
		if values[0] == "" || f.Name == "help" {
			return
		} else if repeatable(f) {
			values = commas(values[0])
		}
		if err := setUnlessGiven(f, values); err != nil {
			first = cmp.Or(first, fmt.Errorf("%s: %w", variableOf(f.Name), err))
		}
	})
	return first
}

func setFromFile(flags *pflag.FlagSet, text string) error {
	var document, more yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := cmp.Or(decoder.Decode(&document), decoder.Decode(&more)); err == nil {
		return fmt.Errorf("line %d: a second document begins; keep the settings in one", more.Line)
	} else if !errors.Is(err, io.EOF) {
		return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	} else if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return nil
	}
	settings, lines := document.Content[0], map[string]int{}
	if settings.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: write a setting a line, such as log-level: debug", settings.Line)
	}
	for i := 0; i < len(settings.Content); i += 2 {
		key, value := settings.Content[i], settings.Content[i+1]
		name := strings.ToLower(strings.ReplaceAll(key.Value, "_", "-"))
		if lines[name] != 0 {
			return fmt.Errorf("line %d: %s is set on line %d already", key.Line, name, lines[name])
		}
		if err := setKey(flags, name, value); err != nil {
			return fmt.Errorf("line %d: %.40s: %w", key.Line, name, err)
		}
		lines[name] = key.Line
	}
	return nil
}

func setKey(flags *pflag.FlagSet, name string, value *yaml.Node) error {
	f, items := flags.Lookup(name), []*yaml.Node{value}
	switch {
	case f == nil && flags.Lookup(name+"-file") != nil:
		return fmt.Errorf("put it in a file of its own, and name that with %s-file", name)
	case f == nil || name == "config" || name == "help":
		return errors.New("there is no such setting; --help lists them")
	case value.Kind == yaml.SequenceNode && repeatable(f):
		items = value.Content
	}
	var values []string
	for _, item := range items {
		if item = cmp.Or(item.Alias, item); item.Kind != yaml.ScalarNode || item.Tag == "!!null" {
			return errors.New("give one value")
		}
		values = append(values, item.Value)
	}
	return setUnlessGiven(f, values)
}

func setUnlessGiven(f *pflag.Flag, values []string) error {
	if f.Changed {
		return nil
	}
	f.Changed = true
	for _, value := range values {
		if err := f.Value.Set(value); err != nil {
			return err
		}
	}
	return nil
}

// A secretSetting is given by a variable or in a file, and never by a flag, which other users could read.
type secretSetting struct{ name, file string }

func addSecretFlag(f *pflag.FlagSet, name, what string) *secretSetting {
	s := &secretSetting{name: name}
	f.StringVar(&s.file, name+"-file", "", fmt.Sprintf("the `file` with %s, in place of %s", what, variableOf(name)))
	return s
}

// read does not repeat the flag's value, which by a slip may be the secret.
func (s *secretSetting) read(in invocation) (string, error) {
	secret := strings.TrimSpace(os.Getenv(variableOf(s.name)))
	if s.file == "" {
		return secret, nil
	} else if secret != "" {
		return "", fmt.Errorf("give either %s or --%s-file, not both", variableOf(s.name), s.name)
	}
	secret, err := in.readText(s.file, ops.MaxSecret)
	if secret = strings.TrimSpace(secret); err != nil || secret == "" {
		return "", fmt.Errorf("the file that --%s-file names cannot be read, is empty, or is too large for a secret", s.name)
	}
	return secret, nil
}
