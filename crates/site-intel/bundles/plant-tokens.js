(()=>{/* Generated from crates/site-intel/src/page/plant-tokens.js by `./x bundle`. Do not edit. */"use strict";let bundleResult;
function plantTokens(declared,value){for(let credential of declared){let[kind,name]=credential.split(/:(.*)/s);if(kind==="cookie")document.cookie=`${name}=${value}; path=/`;else if(kind==="attr")document.documentElement.setAttribute(name,value);else{let fields=kind==="meta"?{name,content:value}:{name,type:"hidden",value};document.documentElement.prepend(Object.assign(document.createElement(kind),fields))}}}bundleResult=plantTokens;
return bundleResult})()
