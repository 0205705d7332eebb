package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const clickHouseConfig = `<yandex>
<listen_host>127.0.0.1</listen_host><http_port>%s</http_port><path>%s/</path><mark_cache_size>5368709120</mark_cache_size>
<logger><level>error</level><console>1</console></logger>
<profiles><default/></profiles><quotas><default/></quotas>
<users><default><password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></default></users>
</yandex>`

// clickHouseColumns gives the narrowest ClickHouse type for each of the store's, and the SQL that writes such a value.
var clickHouseColumns = map[string][2]string{
	"TIMESTAMP": {"DateTime", "epoch(%s)::BIGINT"}, "BIGINT": {"UInt32", "%s"}, "BOOLEAN": {"UInt8", "%s::INTEGER"},
	"VARCHAR": {"String", "%s"}, "VARCHAR[]": {"String", "array_to_string(%s, ',')"},
}

// againstClickHouse weighs the store's Twitch samples against the same rows, which have no ids there, in a merged table.
func (b *bench) againstClickHouse(a archive) error {
	lines := a.millions * b.lines / 10
	store, err := b.store(a, lines)
	if err != nil {
		return err
	}
	definitions, values, err := b.columnsOf(store)
	if err != nil {
		return err
	}
	address, err := freeAddress()
	dir, dirErr := b.scratch("clickhouse")
	config := filepath.Join(dir, "config.xml")
	_, port, _ := strings.Cut(address, ":")
	if err = errors.Join(err, dirErr, os.WriteFile(config, fmt.Appendf(nil, clickHouseConfig, port, dir), 0o600)); err != nil {
		return err
	}
	export := b.earshot("sql", "--store", store, "--format", "csv-raw", "select "+values+" from twitch_streams")
	rows, err := export.StdoutPipe()
	if err = errors.Join(err, export.Start()); err != nil {
		return err
	}
	var weight string
	_, err = whileListening(exec.Command("/usr/sbin/clickhouse-server", "--config-file="+config), address, func() (err error) {
		ask := func(query string, body io.Reader) {
			if err == nil {
				weight, err = askClickHouse(address, query, body)
			}
		}
		ask("CREATE TABLE samples ("+definitions+") ENGINE MergeTree ORDER BY (user_id, stream_id, timestamp)", nil)
		ask("INSERT INTO samples FORMAT CSVWithNames", rows)
		ask("OPTIMIZE TABLE samples FINAL", nil)
		ask("SELECT sum(rows), sum(bytes_on_disk) FROM system.parts WHERE active AND table = 'samples'", nil)
		_ = rows.Close() // the request has closed it, unless it failed early
		return errors.Join(err, export.Wait())
	})
	if err != nil {
		return err
	}
	var count, theirs int
	ours, _, err := weigh(store)
	if _, scanErr := fmt.Sscan(weight, &count, &theirs); errors.Join(err, scanErr) != nil || count != lines {
		return errors.Join(fmt.Errorf("ClickHouse has %q, want %d rows", weight, lines), err, scanErr)
	}
	fmt.Printf("%d Twitch samples: the store has %.1f bytes a row, ClickHouse %.1f\n", lines, float64(ours)/float64(lines), float64(theirs)/float64(lines))
	return nil
}

func (b *bench) columnsOf(store string) (definitions, values string, err error) {
	described, err := b.earshot("sql", "--store", store, "--format", "csv-raw", "select column_name, column_type from (describe twitch_streams)").Output()
	if err != nil {
		return "", "", err
	}
	var defined, selected []string
	for _, line := range strings.Fields(string(described))[1:] {
		name, kind, _ := strings.Cut(line, ",")
		column, known := clickHouseColumns[kind]
		if !known {
			return "", "", fmt.Errorf("column %s has the type %s", name, kind)
		}
		defined = append(defined, strings.TrimPrefix(name, "@")+" "+column[0])
		selected = append(selected, fmt.Sprintf(column[1], `"`+name+`"`))
	}
	return strings.Join(defined, ", "), strings.Join(selected, ", "), nil
}

func askClickHouse(address, query string, body io.Reader) (string, error) {
	response, err := http.Post("http://"+address+"/?query="+url.QueryEscape(query), "text/plain", body)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", query, answer)
	}
	return string(answer), err
}
