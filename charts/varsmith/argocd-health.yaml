# A patch for Argo CD's ConfigMap argocd-cm, which teaches it the health of a stack and of a set:
#   kubectl patch configmap argocd-cm -n argocd --patch-file argocd-health.yaml
data:
  resource.customizations.health.varsmith.dev_VarStack: &check |
    local status = obj.status or {}
    local unseen = {status = "Progressing", message = "The operator has yet to act on this generation."}
    if status.observedGeneration ~= obj.metadata.generation then
      return unseen
    end
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready = conditions.Ready
    if ready == nil then
      return unseen
    elseif ready.status == "True" then
      return {status = "Healthy", message = ready.message}
    elseif ready.reason == "Suspended" or ready.reason == "AwaitingApproval" then
      return {status = "Suspended", message = ready.message}
    elseif conditions.Stalled ~= nil then
      return {status = "Degraded", message = ready.message}
    end
    return {status = "Progressing", message = ready.message}
  resource.customizations.health.varsmith.dev_VarStackSet: *check
