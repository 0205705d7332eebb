package docs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"earshot/internal/testenv"
	"earshot/internal/testenv/opensearch"
)

// shownConfig is a whole config, or a part of one that was made whole.
type shownConfig struct{ name, text, dir string }

func shownConfigs(t *testing.T) (configs []shownConfig) {
	for _, path := range Glob(t, "config.example.yaml", "examples/*.yaml", "examples/*/*.yaml", "packaging/earshot*.yaml", "packaging/docker/earshot.yaml") {
		configs = append(configs, shownConfig{strings.TrimPrefix(path, Root+"/"), readFile(t, path), filepath.Dir(path)})
	}
	for _, page := range Pages(t) {
		for _, block := range page.Blocks {
			if block.Language == "yaml" {
				configs = append(configs, shownConfig{name: fmt.Sprintf("%s:%d", page.Name, block.Line), text: complete(block)})
			}
		}
	}
	return configs
}

var pipelineKey = regexp.MustCompile(`(?m)^(inputs|filters|outputs):`)

// complete puts a list of plugins, or some of a pipeline's keys, into a pipeline. The reference's headings say which kind a list holds.
func complete(block Block) string {
	text := block.Text
	if regexp.MustCompile(`\A(#.*\n)*- `).MatchString(text) {
		kind, _, _ := strings.Cut(strings.ToLower(block.Heading), " ")
		if kind != "input" && kind != "output" {
			kind = "filter"
		}
		text = kind + "s:\n" + text
	}
	if !pipelineKey.MatchString(text) {
		return text
	}
	for key, fallback := range map[string]string{"inputs:": " [stdin]\n", "outputs:": " [store]\n"} {
		if !strings.Contains("\n"+text, "\n"+key) {
			text += key + fallback
		}
	}
	whole := "pipelines:\n  - " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ") + "\n"
	if target := regexp.MustCompile(`pipeline: (?:\{to: )?(\w+)`).FindStringSubmatch(text); target != nil {
		whole += "  - {name: " + target[1] + ", outputs: [store]}\n"
	}
	if table := regexp.MustCompile(`table: (\w+)(?:, field: (\w+))?`).FindStringSubmatch(text); table != nil {
		whole += "tables: {" + table[1] + ": {file: table.csv, key: '" + table[2] + "'}}\n"
	}
	return whole
}

var (
	variable  = regexp.MustCompile(`\$\{(\w+):?\}`)
	namedFile = regexp.MustCompile(`[\w./-]+\.(pem|crt|key|csv|txt|mmdb)\b`)
)

// supplyFiles makes each file that a config names, and returns the config with their paths.
func supplyFiles(t *testing.T, c shownConfig, dir string) string {
	certificates := testenv.NewCertificates(t)
	return namedFile.ReplaceAllStringFunc(c.text, func(name string) string {
		if own, _ := filepath.Abs(filepath.Join(c.dir, name)); c.dir != "" && exists(own) {
			return own
		}
		made := filepath.Join(dir, filepath.Base(name))
		switch extension := filepath.Ext(name); {
		case extension == ".key" || strings.Contains(name, "key.pem"):
			return string(certificates.Server.Key)
		case extension == ".pem" || extension == ".crt":
			return string(certificates.Server.Cert)
		case extension == ".mmdb":
			return geoDatabase(t, name)
		case extension == ".csv":
			writeFile(t, made, "id,login,name,game_id,genre,show,title,team\n1,a,A,1,b,c,d,e\n")
		default:
			writeFile(t, made, "192.0.2.0/24\n")
		}
		return made
	})
}

func geoDatabase(t *testing.T, name string) string {
	dir, err := opensearch.ModuleDir(t.Context(), "ingest-geoip")
	if errors.Is(err, opensearch.ErrUnavailable) {
		testenv.Missing(t, "no GeoLite2 database: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(name, "ASN") {
		return filepath.Join(dir, "GeoLite2-ASN.mmdb")
	}
	return filepath.Join(dir, "GeoLite2-City.mmdb")
}

// variablesOf gives each variable with no default, or an empty one, a value of the form that its name suggests.
func variablesOf(text string) (environment []string) {
	for _, match := range variable.FindAllStringSubmatch(text, -1) {
		value := "0123456789abcdef0123456789abcdef"
		if regexp.MustCompile(`DATABASE|POSTGRES|DSN`).MatchString(match[1]) {
			value = "postgres://127.0.0.1/none"
		} else if regexp.MustCompile(`URL|HOOK`).MatchString(match[1]) {
			value = "https://example.org/"
		}
		environment = append(environment, match[1]+"="+value)
	}
	return environment
}

// `earshot check` opens no connection, so the addresses in these configs may stay.
func TestEveryConfigLoads(t *testing.T) {
	for _, c := range shownConfigs(t) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			writeFile(t, filepath.Join(dir, "earshot.yaml"), supplyFiles(t, c, dir))
			check := exec.Command(testenv.Binary(t), "check", "-c", filepath.Join(dir, "earshot.yaml"))
			check.Env = append([]string{}, variablesOf(c.text)...)
			if output, err := check.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s\n%s", err, output, c.text)
			}
		})
	}
}

func validate(schema *jsonschema.Schema, text string) error {
	var document any // a validator takes nothing else
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return err
	}
	encoded, err := json.Marshal(document)
	if err == nil {
		document, err = jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	}
	return errors.Join(err, schema.Validate(document))
}

func TestSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(Root, "docs/earshot.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range shownConfigs(t) {
		if err := validate(schema, c.text); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
	for filters, valid := range map[string]bool{
		`json`:                         true,
		`[{grok: '%{WORD:a}', if: b}]`: true,
		`{anonymize: {secret: x, ipv4_bits: '${B}'}}`: true,
		`{anonymize: {secret: x, ipv4_bits: many}}`:   false,
		`[date]`:                        false,
		`[jsno]`:                        false,
		`{json: {feild: a}}`:            false,
		`{json: {}, drop: {}}`:          false,
		`{fingerprint: {method: SHA3}}`: false,
		`{group: {filters: [{group: {filters: x}}]}}`: false,
	} {
		if err := validate(schema, "pipelines: [{outputs: store, filters: "+filters+"}]"); (err == nil) != valid {
			t.Errorf("%s: valid should be %v, but: %v", filters, valid, err)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}
