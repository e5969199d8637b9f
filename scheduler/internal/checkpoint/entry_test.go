package checkpoint

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// incompressible returns records that need at least this many bytes.
func incompressible(size int) []string {
	records := make([]string, size/sha256.Size)
	for i := range records {
		records[i] = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i)))
	}
	return records
}

func TestEncodeKeepsTheFirstRecordsThatFit(t *testing.T) {
	for name, records := range map[string][]string{
		"too large when compressed": incompressible(2 * maxDataBytes),
		"too large when expanded":   slices.Repeat([]string{strings.Repeat("a", 1<<20)}, 40),
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			entry, err := Encode(1, records)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(len(entry.Data)).To(BeNumerically("<=", maxDataBytes))
			g.Expect(entry.Records).To(BeNumerically(">", len(records)/3))
			g.Expect(entry.Records + entry.OmittedRecords).To(BeEquivalentTo(len(records)))
			g.Expect(Decode[string](1, entry)).To(Equal(records[:entry.Records]))
		})
	}
}

func TestDecodeRefusesDamage(t *testing.T) {
	compressed := func(text string) []byte {
		var data bytes.Buffer
		w := gzip.NewWriter(&data)
		fmt.Fprint(w, text)
		w.Close()
		return data.Bytes()
	}
	good := compressed(`["a"]`)
	wrongChecksum := slices.Clone(good)
	wrongChecksum[len(good)-8]++
	for want, entry := range map[string]v1alpha1.CheckpointEntry{
		"it has version 2, and this release reads version 1": {Version: 2, Data: good},
		"unexpected EOF":              {Version: 1, Data: good[:len(good)-1]},
		"invalid checksum":            {Version: 1, Data: wrongChecksum},
		"cannot unmarshal number":     {Version: 1, Data: compressed(`["a", 1]`)},
		"expands to more than 32 MiB": {Version: 1, Data: compressed(strings.Repeat(" ", maxJSONBytes) + "[]")},
	} {
		if records, err := Decode[string](1, entry); records != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v and the error %v, want only an error with %q", records, err, want)
		}
	}
}
