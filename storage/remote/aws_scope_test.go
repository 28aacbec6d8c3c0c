package remote

import (
	"net/http"
	"testing"
)

func TestOnlyADeniedCopyShowsThatItsSourceIsChecked(t *testing.T) {
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound, http.StatusBadRequest} {
		client, file := mockS3(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		err := client.checkCopies(t.Context(), Temporary{Folder: file.Parent(), AccessKeyID: "id", SecretKey: "secret"})
		if (err == nil) != (status == http.StatusForbidden) {
			t.Errorf("after the status %d: got %v", status, err)
		}
	}
}
