package helix

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// Named is a genre, a theme, a platform or a company in IGDB.
type Named struct {
	Name string `json:"name"`
}

// Credit is a company's part in a game.
type Credit struct {
	Company   Named `json:"company"`
	Developer bool  `json:"developer"`
	Publisher bool  `json:"publisher"`
}

// GameDetails is what IGDB knows of a game.
type GameDetails struct {
	ID        uint64   `json:"id"`
	Released  int64    `json:"first_release_date"`
	Rating    float64  `json:"total_rating"`
	Genres    []Named  `json:"genres"`
	Themes    []Named  `json:"themes"`
	Platforms []Named  `json:"platforms"`
	Credits   []Credit `json:"involved_companies"`
}

const igdbFields = "first_release_date,total_rating,genres.name,themes.name,platforms.name," +
	"involved_companies.company.name,involved_companies.developer,involved_companies.publisher"

// GameDetails looks up at most MaxIDs games in IGDB. Unknown ids are passed over.
func (c *Client) GameDetails(ctx context.Context, ids []uint64) ([]GameDetails, error) {
	spelled := make([]string, len(ids))
	for i, id := range ids {
		spelled[i] = strconv.FormatUint(id, 10)
	}
	query := fmt.Sprintf("fields %s; where id = (%s); limit %d;", igdbFields, strings.Join(spelled, ","), len(ids))
	return call[[]GameDetails](ctx, c, "IGDB", func(token string) ([]byte, error) {
		if err := c.igdb.Wait(ctx); err != nil {
			return nil, err
		}
		body, _, err := c.send(ctx, http.MethodPost, c.options.IGDBURL+"/games", query, c.credentials(token))
		return body, err
	})
}
