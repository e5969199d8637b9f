package checkpoint

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

const (
	// maxDataBytes is 1 MiB in base64, which is the CRD's limit. By default, etcd refuses an object above 1.5 MiB.
	maxDataBytes = 768 << 10
	// maxJSONBytes keeps a damaged entry from using up a scheduler's memory.
	maxJSONBytes = 32 << 20
)

// Encode returns an entry with as many of the records as fit. List the most valuable records first.
func Encode[Record any](version int32, records []Record) (v1alpha1.CheckpointEntry, error) {
	for kept := len(records); ; {
		text, err := json.Marshal(records[:kept])
		if err != nil {
			return v1alpha1.CheckpointEntry{}, err
		}
		var data bytes.Buffer
		compressor := gzip.NewWriter(&data)
		_, err = compressor.Write(text)
		if err := errors.Join(err, compressor.Close()); err != nil {
			return v1alpha1.CheckpointEntry{}, err
		}
		shareOfLimit := max(float64(data.Len())/maxDataBytes, float64(len(text))/maxJSONBytes)
		if shareOfLimit <= 1 {
			return v1alpha1.CheckpointEntry{Version: version, Records: int32(kept), OmittedRecords: int32(len(records) - kept), Data: data.Bytes()}, nil
		}
		// Aiming a little low usually spares a third attempt.
		kept = int(0.95 * float64(kept) / shareOfLimit)
	}
}

// Decode returns all of an entry's records, or none.
func Decode[Record any](version int32, entry v1alpha1.CheckpointEntry) ([]Record, error) {
	if entry.Version != version {
		return nil, fmt.Errorf("it has version %d, and this release reads version %d", entry.Version, version)
	}
	decompressor, err := gzip.NewReader(bytes.NewReader(entry.Data))
	if err != nil {
		return nil, err
	}
	// gzip verifies its checksum only when it is read to the end.
	text, err := io.ReadAll(io.LimitReader(decompressor, maxJSONBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxJSONBytes {
		return nil, fmt.Errorf("its data expands to more than %d MiB", maxJSONBytes>>20)
	}
	var records []Record
	if err := json.Unmarshal(text, &records); err != nil {
		return nil, err
	}
	return records, nil
}
