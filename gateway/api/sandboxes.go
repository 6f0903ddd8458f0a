package api

func (a *api) sandboxRoutes() {}
